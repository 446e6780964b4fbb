// The driver as a guest in a fresh process, with no loader in between.
#include <algorithm>

#include <gmock/gmock.h>

#include "support/process.hpp"

namespace zes::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

Outcome run_client(std::vector<std::string> steps, Environment settings = {}) {
  steps.insert(steps.begin(), ZES_TEST_CLIENT);
  settings.insert({{"ZES_SHIM_BACKEND", "mock:" ZES_TEST_SCENARIO},
                   {"ZES_SHIM_LOG", std::nullopt},
                   {"ZES_SHIM_POWER", std::nullopt}});
  Outcome outcome = run(steps, settings);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome;
}

// The handler is registered first, so it runs after any static destructor of the driver.
TEST(Guest, AnswersFromAnAtexitHandler) {
  const Outcome outcome = run_client({"read-at-exit", "direct", "zesInit", "read"});
  EXPECT_EQ(outcome.out, "zesInit ok\nread 3 devices\nread 3 devices\n");
  EXPECT_EQ(outcome.err, "");
}

TEST(Guest, StartsFromAnAtexitHandlerWithoutZesInit) {
  EXPECT_EQ(run_client({"read-at-exit", "direct"}).out, "read 3 devices\n");
}

TEST(Guest, IsSilentAboutAFailedCallByDefault) {
  const Outcome outcome = run_client({"unknown-function"});
  EXPECT_EQ(outcome.out, "unknown-function failed\n");
  EXPECT_EQ(outcome.err, "");
}

TEST(Guest, LogsToStderrAndNeverToStdout) {
  const Outcome outcome =
      run_client({"direct", "read", "unknown-function"}, {{"ZES_SHIM_LOG", "trace"}});
  EXPECT_EQ(outcome.out, "read 3 devices\nunknown-function failed\n");
  EXPECT_THAT(outcome.err, AllOf(testing::StartsWith("zes-shim: "), HasSubstr("zesUnknown")));
}

TEST(Guest, LeavesNoThreadHandlerInheritableDescriptorOrChangedLimit) {
  const std::string out = run_client({"state", "direct", "zesInit", "read", "state"}).out;
  const std::string state = out.substr(0, out.find('\n') + 1);
  EXPECT_THAT(state, testing::StartsWith("threads 1,"));
  EXPECT_EQ(out, state + "zesInit ok\nread 3 devices\n" + state);
}

TEST(Guest, NoGpuIsSuccessWithNoDeviceAndNeverTheMock) {
  const TempDir root;
  for (const auto& backend : std::vector<std::optional<std::string>>{{}, "", "auto", "sysfs"}) {
    const Outcome outcome =
        run_client({"direct", "zesInit", "read"},
                   {{"ZES_SHIM_BACKEND", backend}, {"ZES_SHIM_ROOT", root.path().string()}});
    EXPECT_EQ(outcome.out, "zesInit ok\nread 0 devices\n");
    EXPECT_EQ(outcome.err, "");
  }
}

// Starts the driver twice under a wrong setting, and gives the one line that it may write.
std::string complaint(const Environment& settings) {
  const Outcome outcome = run_client({"direct", "zesInit", "zesInit", "read"}, settings);
  EXPECT_EQ(outcome.out, "zesInit failed\nzesInit failed\nread failed\n");
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  return outcome.err;
}

TEST(WrongSetting, Backend) {
  EXPECT_THAT(complaint({{"ZES_SHIM_BACKEND", "mokc"}}),
              AllOf(HasSubstr("ZES_SHIM_BACKEND"), HasSubstr("mokc"), HasSubstr("sysfs")));
}

TEST(WrongSetting, LogLevelIsNoReasonToFail) {
  const Outcome outcome = run_client({"direct", "zesInit", "read"}, {{"ZES_SHIM_LOG", "loud"}});
  EXPECT_EQ(outcome.out, "zesInit ok\nread 3 devices\n");
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("ZES_SHIM_LOG"), HasSubstr("loud"), HasSubstr("debug")));
}

TEST(WrongSetting, Power) {
  EXPECT_THAT(complaint({{"ZES_SHIM_POWER", "off"}}),
              AllOf(HasSubstr("ZES_SHIM_POWER"), HasSubstr("off"), HasSubstr("sleep")));
}

TEST(WrongSetting, ScenarioIsNamedWithLineAndCause) {
  const TempDir folder;
  const std::string file = folder.write("bad.toml", R"(version = 1
[[device]]
address = "03:00.0"
pci_id = "8086:e211"
engines = ["ccs0"]
vsf = 2
)");
  EXPECT_THAT(complaint({{"ZES_SHIM_BACKEND", "mock:" + file}}),
              AllOf(HasSubstr(file + ":6"), HasSubstr("vsf")));
}

TEST(WrongSetting, ANewlineInTheValueStillGivesOneLine) {
  EXPECT_THAT(complaint({{"ZES_SHIM_BACKEND", "two\nlines"}}), HasSubstr("lines"));
}

}  // namespace
}  // namespace zes::test
