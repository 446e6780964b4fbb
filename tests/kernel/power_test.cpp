// Sensors, and sleep under the kernel's own runtime power management (docs/watch.md).

#include <fcntl.h>
#include <gtest/gtest.h>
#include <zes/shim.h>

#include <fstream>
#include <map>
#include <sstream>
#include <thread>

#include "kernel/stand_in.hpp"
#include "support/process.hpp"
#include "support/unique_fd.hpp"

namespace zes::test {
namespace {

using namespace std::chrono_literals;
using std::this_thread::sleep_for;

// One line of sensor_client.cpp.
using SensorPoll = std::map<std::string, double>;

double gain(const SensorPoll& before, const SensorPoll& after, const std::string& name) {
  return after.at(name) - before.at(name);
}

std::vector<std::string> whole_lines(const Process& process) {
  std::vector<std::string> lines;
  std::istringstream out{process.out_so_far()};
  for (std::string line; std::getline(out, line) && !out.eof();) lines.push_back(line);
  return lines;
}

// The last of `count` more lines. The guest's clock leaps while a program waits for the host's
// files, so a start can take very long.
std::string await_lines(const Process& process, std::size_t count) {
  const auto wanted = whole_lines(process).size() + count;
  for (int tries = 0; tries < 20'000 && whole_lines(process).size() < wanted; ++tries) {
    sleep_for(200ms);
  }
  return whole_lines(process).at(wanted - 1);
}

class SensorClient {
 public:
  explicit SensorClient(const std::string& mode)
      : process_{{ZES_SENSOR_CLIENT},
                 {{"ZE_ENABLE_ALT_DRIVERS", ZES_LIBRARY}, {"ZES_SHIM_POWER", mode}}} {}

  // The last of `count` more polls.
  SensorPoll after(std::size_t count) const {
    std::istringstream line{await_lines(process_, count)};
    SensorPoll poll;
    for (std::string name; line >> name;) line >> poll[name];
    return poll;
  }

 private:
  Process process_;
};

struct PowerOnXe : testing::Test {
  PowerOnXe() {
    read_file(ZES_LIBRARY);  // so that no poll waits for a page of it
    allow_suspend(true);
  }

  void allow_suspend(bool allowed) const {
    std::ofstream{card.sysfs() / "power/control"} << (allowed ? "auto" : "on");
  }
  bool suspended() const {
    return read_file(card.sysfs() / "power/runtime_status") == "suspended\n";
  }
  int wakeups() const {
    return std::stoi(read_file("/sys/kernel/debug/standin/" + card.address() + "/wakeups"));
  }
  // The first engine handle.
  void load(unsigned permille) const { card.set_load(0, card.engine("rcs0"), permille); }

  StandIn card;
};

TEST_F(PowerOnXe, TheStandInWakesForSensorsAndWork) {
  sleep_for(1500ms);
  const int before = wakeups();
  read_file(card.sysfs() / "tile0/gt0/freq0/rp0_freq");
  EXPECT_TRUE(suspended());
  for (int i = 0; i < 3; ++i) {
    read_file(card.sysfs() / "tile0/gt0/freq0/act_freq");
    sleep_for(700ms);
  }
  EXPECT_FALSE(suspended());
  sleep_for(700ms);
  EXPECT_TRUE(suspended());
  load(10);
  sleep_for(3s);
  EXPECT_FALSE(suspended());
  EXPECT_EQ(wakeups(), before + 2);
}

TEST_F(PowerOnXe, SensorsGiveTheStandInsValues) {
  load(500);
  const SensorClient client{"exact"};
  const auto first = client.after(1);
  const auto poll = client.after(2);
  EXPECT_EQ(poll.at("clock1.actual"), 2000);
  EXPECT_EQ(poll.at("clock1.request"), 2400);
  EXPECT_EQ(poll.at("clock0.throttle"), ZES_FREQ_THROTTLE_REASON_FLAG_AVE_PWR_CAP |
                                            ZES_FREQ_THROTTLE_REASON_FLAG_THERMAL_LIMIT);
  EXPECT_EQ(poll.at("memory0.used"), 256 << 20);
  EXPECT_NEAR(gain(first, poll, "power0.energy") / gain(first, poll, "power0.time"), 50, 0.1);
  EXPECT_NEAR(gain(first, poll, "power1.energy") / gain(first, poll, "power1.time"), 30, 0.1);
  EXPECT_EQ(poll.at("temperature0"), 45);
  EXPECT_EQ(poll.at("temperature1"), 52.5);
  EXPECT_EQ(poll.at("processes"), 0);
}

TEST_F(PowerOnXe, ExactModeKeepsTheCardAwake) {
  const SensorClient client{"exact"};
  client.after(1);
  const auto before = read_file(card.sysfs() / "power/runtime_suspended_time");
  const auto poll = client.after(8);
  EXPECT_EQ(poll.at("state"), ZES_SHIM_STATE_OBSERVED);
  EXPECT_EQ(poll.at("unobserved"), 0);
  EXPECT_EQ(read_file(card.sysfs() / "power/runtime_suspended_time"), before);
}

// N6
TEST_F(PowerOnXe, TwoPollingClientsLetItSuspendNeverWakeItAndSeeItIdle) {
  const UniqueFd idle_client{::open("/dev/dri/renderD128", O_RDONLY | O_CLOEXEC)};
  const SensorClient client{"sleep"};
  client.after(2);
  const SensorClient other{"sleep"};
  other.after(1);
  const auto first = client.after(8);
  ASSERT_TRUE(suspended());
  const int before = wakeups();
  const auto poll = client.after(20);
  EXPECT_EQ(wakeups(), before);
  EXPECT_EQ(poll.at("state"), ZES_SHIM_STATE_ASLEEP);
  EXPECT_EQ(gain(first, poll, "engine0.active"), 0);
  EXPECT_NEAR(gain(first, poll, "engine0.time"), 20e6, 1e6);
  EXPECT_EQ(gain(first, poll, "unobserved"), 0);
  EXPECT_EQ(poll.at("processes"), 1);
  for (const std::string sensor : {"clock0", "memory0", "power0", "temperature0"}) {
    EXPECT_EQ(poll.at(sensor + ".error"), ZE_RESULT_ERROR_NOT_AVAILABLE);
  }
}

TEST_F(PowerOnXe, CountingResumesWithTheLoad) {
  const SensorClient client{"sleep"};
  ASSERT_EQ(client.after(7).at("state"), ZES_SHIM_STATE_ASLEEP);
  load(400);
  const auto first = client.after(1);
  const auto poll = client.after(8);
  EXPECT_NEAR(gain(first, poll, "engine0.active") / gain(first, poll, "engine0.time"), 0.4, 0.005);
  EXPECT_EQ(gain(first, poll, "unobserved"), 0);
  EXPECT_EQ(poll.at("discontinuities"), 0);
  EXPECT_EQ(poll.at("temperature0"), 45);
}

// N9
TEST_F(PowerOnXe, UnobservedTimeAdvancesNeitherCounterAndAProbeFindsTheWork) {
  const SensorClient client{"sleep"};
  const auto first = client.after(4);  // the poll that lets go
  load(400);                           // before the card could suspend
  const auto poll = client.after(3);
  EXPECT_EQ(poll.at("state"), ZES_SHIM_STATE_UNOBSERVED);
  EXPECT_EQ(gain(first, poll, "engine0.active"), 0);
  EXPECT_NEAR(gain(first, poll, "engine0.time"), 0, 1000);
  EXPECT_NEAR(gain(first, poll, "unobserved"), 3e6, 0.2e6);

  const auto found = client.after(5);
  const auto last = client.after(5);
  EXPECT_NEAR(gain(found, last, "engine0.active") / gain(found, last, "engine0.time"), 0.4, 0.005);
  EXPECT_EQ(gain(found, last, "unobserved"), 0);
}

TEST_F(PowerOnXe, ACardWithVfsOrWithoutRuntimePmIsNeverLetGo) {
  card.set_vfs(1);
  const SensorClient client{"sleep"};
  EXPECT_EQ(client.after(8).at("unobserved"), 0);
  allow_suspend(false);
  card.set_vfs(0);
  const auto poll = client.after(8);
  EXPECT_EQ(poll.at("unobserved"), 0);
  EXPECT_EQ(poll.at("state"), ZES_SHIM_STATE_OBSERVED);
}

TEST_F(PowerOnXe, ZesTopLetsItSleepUnlessAskedToBeExact) {
  const Environment loader{{"LD_LIBRARY_PATH", std::filesystem::path{ZES_LOADER}.parent_path()}};
  {
    const Process top{{ZES_TOP, "--json"}, loader};
    await_lines(top, 7);
    const int before = wakeups();
    await_lines(top, 8);
    EXPECT_TRUE(suspended());
    EXPECT_EQ(wakeups(), before);
  }
  const Process top{{ZES_TOP, "--json", "--exact"}, loader};
  await_lines(top, 7);
  EXPECT_FALSE(suspended());
}

}  // namespace
}  // namespace zes::test
