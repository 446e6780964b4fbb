// The programs in the README and in docs/examples, through the loader.
#include <gmock/gmock.h>

#include "support/process.hpp"

namespace zes::test {
namespace {

// The mock's counters and timestamps come from one clock, so a busy machine changes no share.
TEST(Example, PrintsTheLoadsOfTheScenario) {
  const TempDir folder;
  const std::string scenario = folder.write("example.toml", R"(version = 1
[[device]]
address = "0000:03:00.0"
pci_id = "8086:e211"
engines = ["bcs0", "ccs0"]
vfs = 2
load = [
  { function = 0, engine = "ccs0", percent = 10 },
  { function = 2, engine = "ccs0", percent = 40 },
  { function = 1, engine = "bcs0", percent = 70 },
]
)");
  const Outcome outcome = run({ZES_TEST_EXAMPLE}, {{"ZE_ENABLE_ALT_DRIVERS", ZES_TEST_DRIVER},
                                                   {"ZES_SHIM_BACKEND", "mock:" + scenario}});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out,
            "0000:03:00.0\n"
            "  engine 0, type 8, 2 VFs: PF 0%, VF1 70%, VF2 0%\n"
            "  engine 1, type 4, 2 VFs: PF 10%, VF1 0%, VF2 40%\n"
            "  engine 2, type 3, 2 VFs: PF 0%, VF1 70%, VF2 0%\n"
            "  engine 3, type 1, 2 VFs: PF 10%, VF1 0%, VF2 40%\n"
            "  engine 4, type 0, 2 VFs: PF 5%, VF1 35%, VF2 20%\n");
}

TEST(Example, OfTheReadmePrintsEachVfsShare) {
  const TempDir folder;
  const std::string scenario = folder.write("readme.toml", R"([[device]]
engines = ["rcs0", "ccs0"]
vfs = 3
load = [
  { function = 0, engine = "rcs0", percent = 5 },
  { function = 1, engine = "rcs0", percent = 20 },
  { function = 2, engine = "ccs0", percent = 90 },
  { function = 3, engine = "rcs0", percent = 60 },
]
)");
  const Outcome outcome =
      run({ZES_TEST_README_EXAMPLE},
          {{"ZE_ENABLE_ALT_DRIVERS", ZES_TEST_DRIVER}, {"ZES_SHIM_BACKEND", "mock:" + scenario}});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out, "VF 1: 20%\nVF 2: 0%\nVF 3: 60%\n");
}

TEST(Example, SaysSoWhenThereIsNoGpu) {
  const TempDir root;
  const Outcome outcome = run({ZES_TEST_EXAMPLE}, {{"ZE_ENABLE_ALT_DRIVERS", ZES_TEST_DRIVER},
                                                   {"ZES_SHIM_BACKEND", "sysfs"},
                                                   {"ZES_SHIM_ROOT", root.path().string()}});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.err, "no GPU found\n");
}

// In batch mode ccs0 runs 10 ms of the first job, and 100 ms each of the other two.
TEST(Example, DeadlocksAtBarriersUntilBatchModeCuresIt) {
  const Outcome outcome =
      run({ZES_TEST_DEADLOCK}, {{"ZE_ENABLE_ALT_DRIVERS", ZES_TEST_DRIVER},
                                {"ZES_SHIM_BACKEND", "mock:" ZES_TEST_DEADLOCK_SCENARIO}});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(outcome.out,
            "normal mode: ccs0 is 100% busy in the first second\n"
            "  train: missed its deadline\n"
            "  infer: missed its deadline\n"
            "batch mode: ccs0 is 21% busy in the first second\n"
            "  train: done, 400 ms on the device\n"
            "  infer: done, 400 ms on the device\n");
}

}  // namespace
}  // namespace zes::test
