#include <cmath>
#include <thread>

#include <gmock/gmock.h>

#include "backend/mock/firmware.hpp"
#include "support/wait.hpp"
#include "unit/mock/mock_rig.hpp"

namespace zes::test {
namespace {

using namespace std::literals;
using testing::ElementsAre;

TEST(MockClock, IsRealUntilStoppedAndNeverGoesBack) {
  const auto rig = MockRig::from("[[device]]");
  const auto before = Clock::now();
  const auto real = rig.card().now();
  EXPECT_GE(real, before);
  EXPECT_EQ(rig.advance_clock(1), ZES_MOCK_INVALID);

  ASSERT_EQ(rig.use_manual_clock(), ZES_MOCK_OK);
  const auto stopped = rig.card().now();
  EXPECT_GE(stopped, real);
  rig.advance(7us);
  ASSERT_EQ(rig.use_manual_clock(), ZES_MOCK_OK);
  EXPECT_EQ(rig.advance_clock(UINT64_MAX), ZES_MOCK_INVALID);
  EXPECT_EQ(rig.card().now(), stopped + 7us);
}

TEST(MockControl, EveryChangeMovesChanges) {  // N7
  const auto rig = MockRig::small();
  auto seen = rig.card().changes();
  const auto moved = [&] {
    const auto now = rig.card().changes();
    return std::exchange(seen, now) != now;
  };
  EXPECT_TRUE(rig.advance_clock(1) == ZES_MOCK_OK && moved());
  EXPECT_TRUE(rig.set_load(address, 1, "ccs0", 5) == ZES_MOCK_OK && moved());
  EXPECT_TRUE(rig.set_vf_count(address, 63) == ZES_MOCK_OK && moved());
  EXPECT_TRUE(rig.inject(address, ZES_MOCK_FAULT_DENIED, 0) == ZES_MOCK_OK && moved());
  EXPECT_TRUE(rig.clear(address, ZES_MOCK_FAULT_DENIED) == ZES_MOCK_OK && moved());
  rig.read();
  EXPECT_FALSE(moved());
}

TEST(MockControl, ATimedEventMovesChangesOnTheRealClock) {  // N7
  // A busy machine may be too late to see the state before the event, and then starts again.
  wait_until([] {
    const auto rig = MockRig::from("[[device]]\nvf_change = [{ at_s = 0.02, vfs = 1 }]");
    const auto before = rig.card().changes();
    if (rig.card().check_binding() != 0U) return false;
    std::this_thread::sleep_for(20ms);
    EXPECT_NE(rig.card().changes(), before);
    EXPECT_EQ(rig.card().check_binding(), 1U);
    return true;
  });
}

TEST(MockSetLoad, KeepsEarlierWorkAndTouchesOneCard) {
  const auto rig = MockRig::small("[[device]]");
  ASSERT_EQ(rig.set_load("03:00.0", 1, "ccs0", 100), ZES_MOCK_OK);
  rig.advance(1s);
  ASSERT_EQ(rig.set_load(address, 1, "0:ccs0", 12.5), ZES_MOCK_OK);
  rig.advance(2s);
  EXPECT_THAT(rig.busy_ms(), ElementsAre(0, 0, 0, 0, 1250, 0));
  EXPECT_THAT(rig.read(1).ticks, testing::Each(mock::Firmware::first_ticks));
}

TEST(MockSetLoad, RefusesAnOverloadNowOrLaterAndChangesNothing) {
  const auto rig = MockRig::small(R"(load = [{ engine = "ccs0", percent = 50 },
                                             { engine = "ccs0", percent = 80, at_s = 5 }])");
  EXPECT_EQ(rig.set_load(address, 9, "ccs0", 51), ZES_MOCK_INVALID);
  EXPECT_STREQ(rig.last_error(), "the loads on ccs0 add up to 101%, which is over 100");
  EXPECT_EQ(rig.set_load(address, 1, "ccs0", 30), ZES_MOCK_INVALID);
  EXPECT_THAT(rig.last_error(), testing::StartsWith("5 s into the scenario, the loads on ccs0"));
  EXPECT_EQ(rig.set_load(address, 2, "ccs0", 20), ZES_MOCK_OK);
  EXPECT_STREQ(rig.last_error(), "");
  rig.advance(1s);
  EXPECT_THAT(rig.busy_ms(), ElementsAre(0, 0, 0, 500, 0, 200));
}

TEST(MockControl, NamesEachWrongArgument) {
  const auto rig = MockRig::small();
  const auto refused = [&](zes_mock_result_t result, const char* cause) {
    EXPECT_EQ(result, ZES_MOCK_INVALID) << cause;
    EXPECT_THAT(rig.last_error(), testing::HasSubstr(cause));
  };
  refused(rig.set_vf_count(nullptr, 1), "the device is null");
  refused(rig.set_vf_count("card0", 1), "'card0' is not a PCI address");
  refused(rig.set_vf_count("09:00.0", 1), "no device at 0000:09:00.0");
  refused(rig.set_vf_count(address, 64), "at most 63 VFs");
  refused(rig.set_load(address, 0, nullptr, 1), "the engine is null");
  refused(rig.set_load(address, 0, "vcs0", 1), "no engine 'vcs0'; it has rcs0, ccs0");
  refused(rig.set_load(address, 64, "ccs0", 1), "from 0 to 63, not 64");
  refused(rig.set_load(address, 0, "ccs0", NAN), "from 0 to 100, not nan");
  refused(rig.inject(address, static_cast<zes_mock_fault_t>(13), 0), "there is no fault 13");
  refused(rig.inject(address, ZES_MOCK_FAULT_LUMPS, 0), "needs an 'ms'");
  refused(rig.clear(address, ZES_MOCK_FAULT_RESET), "cannot be cleared");
  EXPECT_EQ(rig.backend->find_function("zesMockOther"), nullptr);
}

TEST(MockControl, FailsOnceTheBackendIsClosed) {
  const auto advance_clock = MockRig::small().advance_clock;
  EXPECT_EQ(advance_clock(1), ZES_MOCK_FAILED);
}

TEST(MockControl, ServesManyThreadsEachWithItsOwnError) {
  const auto rig = MockRig::small("load = [{ engine = 'rcs0', percent = 50 }]");
  ASSERT_EQ(rig.set_vf_count(nullptr, 0), ZES_MOCK_INVALID);
  std::vector<std::jthread> threads;
  for (std::uint32_t vf = 1; vf <= 4; ++vf) {
    threads.emplace_back([&rig, vf] {
      for (std::uint32_t i = 0; i < 100; ++i) {
        rig.advance(1ms);
        EXPECT_EQ(rig.set_load(address, vf, "ccs0", i % 25), ZES_MOCK_OK);
        EXPECT_EQ(rig.set_vf_count(address, vf), ZES_MOCK_OK);
        rig.read();
      }
    });
  }
  threads.clear();
  EXPECT_STREQ(rig.last_error(), "the device is null");
  EXPECT_EQ(rig.busy_ms()[0], 200);
}

}  // namespace
}  // namespace zes::test
