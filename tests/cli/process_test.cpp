// The real zes-top on processes, the partial sum, power states and a card that is replaced.
#include <csignal>
#include <thread>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "top_fixture.hpp"
#include "unit/sysfs/fake_tree.hpp"

namespace zes::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;

const std::string bare_card = R"([[device]]
address = "0000:03:00.0"
pci_id = "8086:e211"
engines = ["vcs0", "vcs1", "ccs0"]
)";

const std::string card_with_processes = bare_card + R"(
load = [{ engine = "vcs0", percent = 100 }, { engine = "ccs0", percent = 50 }]
process = [{ pid = 7, name = "ffmpeg", load_percent = { vcs0 = 50, ccs0 = 20 } },
           { pid = 9, name = "llm\u001b", load_percent = { ccs0 = 60 } }]
)";

struct Top : TopFixture {
  json first_device(int status = 0) const {
    const auto outcome = top({"--json", "--count", "1", "--interval", "50"});
    EXPECT_EQ(outcome.status, status) << outcome.err;
    return json::parse(outcome.out).at("devices").at(0);
  }

  std::string table() const { return top({"-n1", "-s50"}).out; }
};

TEST_F(Top, ProcessesHaveTheMeanShareOfEachClass) {
  use_scenario(card_with_processes);
  const auto card = first_device();
  EXPECT_EQ(card.at("state"), "observed");
  EXPECT_FALSE(card.contains("partial"));
  const auto& ffmpeg = card.at("processes").at(0);
  EXPECT_EQ(ffmpeg.at("pid"), 7);
  EXPECT_NEAR(ffmpeg.at("classes").at("video").get<double>(), 0.25, 0.005);
  EXPECT_NEAR(ffmpeg.at("classes").at("compute").get<double>(), 0.10, 0.005);
  EXPECT_THAT(table(), ContainsRegex("vcs +ccs +Owner\n9 +llm\uFFFD [^\n]*\n7 +ffmpeg "));
}

TEST_F(Top, ALongListOfProcessesIsWhole) {
  auto scenario = bare_card;
  for (int pid = 1; pid <= 40; ++pid) {
    scenario += "[[device.process]]\nname = 'job'\npid = " + std::to_string(pid) + '\n';
  }
  use_scenario(scenario);
  EXPECT_EQ(first_device().at("processes").size(), 40);
}

TEST_F(Top, N9WithoutCountersTheProcessesSumIsMarkedPartial) {
  for (const std::string fault : {"denied", "no-counters"}) {
    use_scenario(fmt::format("{}fault = [{{ kind = '{}' }}]", card_with_processes, fault));
    const auto card = first_device();
    const auto& engine = card.at("engines").at(2);
    EXPECT_TRUE(engine.at("busy").is_null());
    EXPECT_NEAR(card.at("partial").at("classes").at("compute").get<double>(), 0.40, 0.005);
    EXPECT_EQ(card.at("partial").at("reason"), engine.at("reason"));
    EXPECT_THAT(table(), ContainsRegex("\nPARTIAL sum +2[45].. +(39|40)..\n"));
  }
}

TEST_F(Top, N9AsleepIsIdleAndUnobservedIsUnknown) {
  use_scenario(bare_card + "fault = [{ kind = 'asleep' }]");
  const auto asleep = first_device();
  EXPECT_EQ(asleep.at("state"), "asleep");
  EXPECT_EQ(asleep.at("engines").at(0).at("busy"), 0);
  EXPECT_THAT(table(), HasSubstr(")  asleep\n"));

  use_scenario(bare_card + "fault = [{ kind = 'unobserved' }]");
  const auto unobserved = first_device(/*status=*/1);
  EXPECT_EQ(unobserved.at("state"), "unobserved");
  EXPECT_THAT(unobserved.at("engines").at(0).value("remedy", ""), HasSubstr("--exact"));
}

TEST_F(Top, ThePowerModeIsTheUsersUnlessExactIsGiven) {
  environment["ZES_SHIM_POWER"] = "doze";
  EXPECT_THAT(top({"--demo", "-n1", "-s5"}).err, HasSubstr("unknown mode 'doze'"));
  EXPECT_EQ(top({"--demo", "-n1", "-s5", "--exact"}).status, 0);
  environment["ZES_SHIM_POWER"] = std::nullopt;
  EXPECT_EQ(top({"exec", "--", "printenv", "ZES_SHIM_POWER"}).out, "");
}

TEST_F(Top, TheMockIsNotToldToTryTheDemo) {
  use_scenario(bare_card + "fault = [{ kind = 'lost' }]");
  const auto outcome = top({"-n1"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("--demo")));
}

// A card whose kernel has no PMU, and one client.
struct TopOnTree : Top {
  TopOnTree() {
    tree.add_card(card);
    tree.remove(card.pmu_dir());
    tree.symlink("proc/42/fd/3", "/dev/dri/renderD128");
    tree.write("proc/42/fdinfo/3",
               "drm-client-id: 1\ndrm-pdev: 0000:03:00.0\ndrm-total-vram0: 3 MiB\n");
    environment["ZES_SHIM_ROOT"] = tree.path();
  }

  static bool comes_to_write(const Process& process, const std::string& text) {
    for (int tries = 0; tries < 3000; ++tries) {
      if (process.out_so_far().find(text) != std::string::npos) return true;
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
    return false;
  }

  FakeCard card;
  FakeTree tree;
};

TEST_F(TopOnTree, FdinfoIsNamedAsTheSourceAndGivesMemory) {
  const auto device = first_device();
  EXPECT_EQ(device.at("source"), "fdinfo");
  EXPECT_EQ(device.at("processes").at(0).at("memory_bytes"), 3U << 20U);
}

TEST_F(TopOnTree, ACardThatReplacesTheChosenOneIsFollowed) {
  Process process{{program, "--json", "-s", "20", "--device", "0"}, environment};
  EXPECT_TRUE(comes_to_write(process, "\"pid\":42"));
  tree.set_driver(card.address, "");
  tree.write(card.dir() + "/device", "0xfffe\n");
  tree.set_driver(card.address, "xe");
  EXPECT_TRUE(comes_to_write(process, "8086:fffe"));
  ::kill(process.pid(), SIGTERM);
  EXPECT_EQ(process.wait().status, 0);
}

}  // namespace
}  // namespace zes::test
