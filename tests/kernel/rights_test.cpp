// Each set of rights gets the programmed load, or the remedy that fits it (N9).

#include <gmock/gmock.h>
#include <linux/capability.h>
#include <sys/xattr.h>

#include <fstream>

#include <nlohmann/json.hpp>

#include "kernel/polling_client.hpp"

namespace zes::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Rights : public testing::Test {
 protected:
  static constexpr int debians_level = 3;

  void SetUp() override {
    card.set_vfs(2);
    loads = program(card, distinct_load);
    // The guest has no udev, so a node starts as root's alone.
    std::filesystem::permissions(render_node(), std::filesystem::perms::all);
  }

  void TearDown() override { set_paranoia(debians_level); }

  static void set_paranoia(int level) {
    ASSERT_TRUE(std::ofstream{"/proc/sys/kernel/perf_event_paranoid"} << level << std::flush);
  }

  static std::filesystem::path render_node() { return "/dev/dri/renderD128"; }

  void expect_data(PollingClient& client) {
    client.poll(card);
    expect_loads(client.measure(card), card, loads);
    const auto status = client.explain(card, ZES_SHIM_TOPIC_VF_ACTIVITY);
    EXPECT_EQ(status.result, ZE_RESULT_SUCCESS);
    EXPECT_EQ(status.source, "xe-pmu");
    EXPECT_EQ(status.reason + status.remedy, "");
  }

  // Lists and counts need no rights.
  std::string remedy_for(PollingClient& client) {
    client.poll(card);
    const auto seen = client.measure(card);
    expect_failure(seen, ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS);
    EXPECT_EQ(seen.engines.size(), card.engines().size());
    EXPECT_EQ(seen.vf_count.value, card.vfs());
    EXPECT_EQ(client.descriptors(), 0);
    const auto status = client.explain(card, ZES_SHIM_TOPIC_ENGINE_ACTIVITY);
    EXPECT_EQ(status.result, ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS);
    EXPECT_THAT(status.reason, HasSubstr(card.pmu_name()));
    return status.remedy;
  }

  StandIn card;
  Loads loads;
};

TEST_F(Rights, RootGetsData) {
  PollingClient client;
  expect_data(client);
}

TEST_F(Rights, CapPerfmonIsToldOfLevel3AndGetsDataAtLevel2WithoutARestart) {
  PollingClient client{{.root = false, .capability = "perfmon"}};
  EXPECT_THAT(remedy_for(client),
              AllOf(HasSubstr("perf_event_paranoid from 3 to 2"), Not(HasSubstr("grant"))));
  set_paranoia(2);
  expect_data(client);
}

TEST_F(Rights, NothingIsToldWhatEachLevelTakes) {
  PollingClient client{{.root = false}};
  EXPECT_THAT(remedy_for(client), HasSubstr("from 3 to 2 and grant CAP_PERFMON"));
  set_paranoia(2);
  EXPECT_THAT(remedy_for(client), AllOf(HasSubstr("grant CAP_PERFMON"), Not(HasSubstr("lower"))));
  set_paranoia(0);
  expect_data(client);
}

TEST_F(Rights, RootBehindASeccompFilterIsToldOfTheFilter) {
  PollingClient client{{.seccomp_denies_perf = true}};
  EXPECT_THAT(remedy_for(client), AllOf(HasSubstr("seccomp"), Not(HasSubstr("paranoid"))));
}

TEST_F(Rights, PerfIsEnoughWithARenderNodeThatIsClosed) {
  std::filesystem::permissions(render_node(), std::filesystem::perms{0600});
  set_paranoia(2);
  PollingClient client{{.root = false, .capability = "perfmon"}};
  expect_data(client);
}

// As in a container. Each of the four GTs has a clock of its own.
TEST(WithoutDrmNodes, PerfGivesTheSameEnginesAndLoads) {
  StandIn card{slot_with_7_vfs, Layout::two_tile};
  for (const char* node : {"/dev/dri/renderD128", "/dev/dri/card0"}) {
    ASSERT_TRUE(std::filesystem::remove(node));
  }
  for (const unsigned vfs : {0, 3}) {
    card.set_vfs(vfs);
    card.set_quantum_ms(0, 64);
    const auto loads = program(card, distinct_load);
    PollingClient client;
    client.poll(card);
    expect_loads(client.measure(card), card, loads);
  }
}

enum class Privilege : std::uint8_t { file_capability, setuid_root };

class PrivilegedZesTop : public Rights, public testing::WithParamInterface<Privilege> {
 protected:
  void SetUp() override {
    Rights::SetUp();
    set_paranoia(2);
    if (GetParam() == Privilege::setuid_root) {
      std::filesystem::permissions(copy.program(), std::filesystem::perms{04755});
      return;
    }
    // What `setcap cap_perfmon=ep` writes.
    vfs_cap_data capabilities{.magic_etc = VFS_CAP_REVISION_2 | VFS_CAP_FLAGS_EFFECTIVE};
    capabilities.data[CAP_TO_INDEX(CAP_PERFMON)].permitted = CAP_TO_MASK(CAP_PERFMON);
    ASSERT_EQ(::setxattr(copy.program().c_str(), "security.capability", &capabilities,
                         sizeof capabilities, 0),
              0);
  }

  std::string output_for_nobody(const std::vector<std::string>& arguments) const {
    auto command = as_nobody();
    command.push_back(copy.program());
    command.insert(command.end(), arguments.begin(), arguments.end());
    const auto outcome = run(command, {{"LD_LIBRARY_PATH", copy.lib()}});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }

  Installation copy{ZES_TOP};
};

INSTANTIATE_TEST_SUITE_P(By, PrivilegedZesTop,
                         testing::Values(Privilege::file_capability, Privilege::setuid_root),
                         [](const auto& test) {
                           return test.param == Privilege::setuid_root ? "Setuid" : "Setcap";
                         });

TEST_P(PrivilegedZesTop, SkipsTheLoaderReadsTheLoadAndPassesNoPrivilegeOn) {
  EXPECT_THAT(output_for_nobody({"--version"}),
              AllOf(HasSubstr("driver: " + copy.library().string()), HasSubstr("loader: none"),
                    HasSubstr("raised privileges")));

  const auto sample = nlohmann::json::parse(output_for_nobody({"--json", "-n", "1"}));
  const auto& engines = sample.at("devices").at(0).at("functions").at(2).at("engines");
  for (std::size_t i = 0; i < loads.size(); ++i) {
    EXPECT_NEAR(engines.at(i).at("busy").get<double>(), loads[i][2] / 1e3, half_a_point);
  }

  const auto status = output_for_nobody({"exec", "--", "cat", "/proc/self/status"});
  for (const std::string ids : {"Uid", "Gid"}) {
    EXPECT_THAT(status, HasSubstr(ids + ":\t65534\t65534\t65534\t65534\n"));
  }
  for (const std::string set : {"CapInh", "CapPrm", "CapEff", "CapAmb"}) {
    EXPECT_THAT(status, HasSubstr(set + ":\t0000000000000000\n"));
  }
}

TEST_P(PrivilegedZesTop, ReadsTheOwnersMapWithTheUsersRightsAndKeepsItsOwn) {
  const TempDir dir;
  std::filesystem::permissions(dir.path(), std::filesystem::perms{0755});
  const auto map = dir.write("owners.toml", "version = 1");
  std::filesystem::permissions(map, std::filesystem::perms{0644});
  EXPECT_THAT(output_for_nobody({"--json", "-n", "1", "-s", "100", "--owners", map}),
              HasSubstr(R"("source":"xe-pmu")"));

  std::filesystem::permissions(map, std::filesystem::perms{0600});
  auto command = as_nobody();
  command.insert(command.end(), {copy.program(), "list", "--owners", map});
  EXPECT_THAT(run(command).err, HasSubstr("owners.toml: Permission denied"));
}

TEST_P(PrivilegedZesTop, FollowsTheLinksOfAFilterWithTheUsersRights) {
  namespace fs = std::filesystem;
  const TempDir dir;
  dir.symlink("drm", "/dev/dri/renderD128");
  dir.symlink("sys", "/sys/class/drm/renderD128");
  for (const std::string kind : {"drm", "sys"}) {
    const auto filter = kind + ':' + (dir.path() / kind).string();
    auto command = as_nobody();
    command.insert(command.end(), {copy.program(), "intel_gpu_top", "-Jn1", "-d", filter});
    fs::permissions(dir.path(), fs::perms{0755});
    EXPECT_EQ(run(command).status, 0) << filter;
    fs::permissions(dir.path(), fs::perms{0700});
    EXPECT_THAT(run(command).err, HasSubstr("no GPU matches " + filter));
  }
}

}  // namespace
}  // namespace zes::test
