// Programs that fork. Each test needs a process of its own, as ctest gives it.
#include <fcntl.h>

#include <array>
#include <atomic>
#include <cmath>
#include <latch>
#include <thread>

#include "api/child.hpp"
#include "api/driver_tables.hpp"
#include "api/rig.hpp"
#include "support/process.hpp"
#include "support/wait.hpp"

namespace zes::test {
namespace {

enum Verdict : std::uint8_t { right, refused, wrong };

// A card that is 40% busy, read from the mock or through a relay's socket.
class Fork : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    auto backend = "mock:" + folder.write("load.toml", R"(version = 1
      [[device]]
      address = "03:00.0"
      pci_id = "8086:e211"
      engines = ["ccs0"]
      load = [{ function = 0, engine = "ccs0", percent = 40 }])");
    if (GetParam() == "relay") {
      const std::string socket = folder.path() / "relay";
      publisher.emplace(std::vector<std::string>{ZES_TEST_TOP, "serve", "-s", "20", "--backend",
                                                 backend, "--listen", "none", "--publish",
                                                 "socket:" + socket});
      backend = "relay:" + socket;
    }
    select_scenario();
    setenv("ZES_SHIM_BACKEND", backend.c_str(), 1);
    driver = open_driver();
    wait_until([&] {
      std::uint32_t one = 1;
      return zesDeviceGet(driver, &one, &card) == ZE_RESULT_SUCCESS && one == 1 &&
             zesDeviceEnumEngineGroups(card, &one, &engine) == ZE_RESULT_SUCCESS &&
             zesEngineGetActivity(engine, &first) == ZE_RESULT_SUCCESS;
    });
  }

  // A relay may go stale on a busy machine.
  Verdict read() const {
    std::uint32_t count = 0;
    zes_engine_stats_t now{};
    const auto listed = zesDeviceGet(driver, &count, nullptr);
    auto result = zesEngineGetActivity(engine, &now);
    while (result == ZE_RESULT_ERROR_NOT_AVAILABLE) result = zesEngineGetActivity(engine, &now);
    if (listed == ZE_RESULT_ERROR_UNINITIALIZED && result == listed) return refused;
    if (listed != ZE_RESULT_SUCCESS || count != 1 || result != ZE_RESULT_SUCCESS) return wrong;
    const auto time_us = static_cast<double>(now.timestamp - first.timestamp);
    const auto busy_us = static_cast<double>(now.activeTime - first.activeTime);
    return std::abs(busy_us - 0.4 * time_us) <= 100 ? right : wrong;
  }

  // Goes on until there is a newer sample than the first that this process sees.
  Verdict read_on() const {
    zes_engine_stats_t before{};
    zes_engine_stats_t now{};
    Verdict verdict = right;
    while (verdict == right && now.timestamp <= before.timestamp) {
      verdict = read();
      zesEngineGetActivity(engine, before.timestamp == 0 ? &before : &now);
      std::this_thread::sleep_for(1ms);
    }
    return verdict;
  }

  TempDir folder;
  std::optional<Process> publisher;
  zes_driver_handle_t driver = nullptr;
  zes_device_handle_t card = nullptr;
  zes_engine_handle_t engine = nullptr;
  zes_engine_stats_t first{};
};

TEST_P(Fork, BetweenCallsLeavesBothSidesRight) {
  EXPECT_EQ(in_child([&] { return read_on(); }), right);
  EXPECT_EQ(in_child([&] { return in_child([&] { return read_on(); }); }), right);
  EXPECT_EQ(read_on(), right);
}

TEST_P(Fork, UnderLoadGivesRightAnswersOrARefusal) {
  std::atomic<int> bad_reads = 0;
  std::latch started{2};
  const auto poll = [&](const std::stop_token& stop) {
    started.count_down();
    for (unsigned round = 0; !stop.stop_requested(); ++round) {
      if (read() != right) ++bad_reads;
      if (round % 64 == 0) std::this_thread::sleep_for(1ms);
    }
  };
  const std::array threads{std::jthread{poll}, std::jthread{poll}};
  started.wait();
  for (int forks = 0; forks < 300; ++forks) {
    ASSERT_THAT(in_child([&] { return read_on(); }), testing::AnyOf(right, refused)) << forks;
  }
  EXPECT_EQ(bad_reads, 0);
  EXPECT_EQ(read_on(), right);
}

INSTANTIATE_TEST_SUITE_P(, Fork, testing::Values("mock", "relay"),
                         [](const auto& backend) { return backend.param; });

// More than a pipe holds.
const std::string long_word(1 << 18, 'x');

// Forks while `call` is stuck in writing `long_word` to the log, and gives what the child logged.
std::string log_of_child(const std::function<void()>& call, const std::function<bool()>& check) {
  const TempDir folder;
  const int log = open(folder.write("log", "").c_str(), O_WRONLY);
  const int real_stderr = dup(STDERR_FILENO);
  int ends[2];
  EXPECT_EQ(pipe(ends), 0);
  dup2(ends[1], STDERR_FILENO);
  std::thread stuck{call};
  char byte = 0;
  EXPECT_EQ(::read(ends[0], &byte, 1), 1);

  const int status = in_child([&] { return dup2(log, STDERR_FILENO) >= 0 && check() ? 0 : 1; });

  while (::read(ends[0], &byte, 1) == 1 && byte != '\n') {
  }
  stuck.join();
  dup2(real_stderr, STDERR_FILENO);
  EXPECT_EQ(status, 0);
  return read_file(folder.path() / "log");
}

TEST(ForkInACall, DoesNotWaitAndTheChildIsToldWhy) {
  select_scenario();
  setenv("ZES_SHIM_LOG", "warn", 1);
  auto* driver = open_driver();
  const auto stop_clock = extension<zes_mock_use_manual_clock_fn>(driver, "zesMockUseManualClock");
  void* function = nullptr;
  const auto ask = [&] {
    return zesDriverGetExtensionFunctionAddress(driver, long_word.c_str(), &function);
  };
  const auto is_refused = [&] {
    return ask() == ZE_RESULT_ERROR_UNINITIALIZED && stop_clock() == ZES_MOCK_FAILED;
  };
  EXPECT_THAT(log_of_child(ask, [&] { return is_refused() && in_child(is_refused) == 1; }),
              testing::StartsWith("zes-shim: warning: this process was forked while a call"));
  EXPECT_EQ(list(zesDeviceGet, driver).size(), device_count);
  EXPECT_EQ(in_child([&] { return stop_clock(); }), ZES_MOCK_OK);
}

TEST(ForkInACall, AlsoInZesInit) {
  select_scenario();
  setenv("ZES_SHIM_LOG", long_word.c_str(), 1);
  const auto init = DriverTables{}.global.pfnInit;
  log_of_child([&] { init(0); }, [&] { return init(0) == ZE_RESULT_ERROR_UNINITIALIZED; });
  EXPECT_OK(init(0));
}

TEST(ForkBeforeZesInit, LeavesTheChildToStart) {
  select_scenario();
  const DriverTables loaded;
  EXPECT_EQ(in_child([] { return static_cast<int>(list(zesDeviceGet, open_driver()).size()); }),
            device_count);
}

}  // namespace
}  // namespace zes::test
