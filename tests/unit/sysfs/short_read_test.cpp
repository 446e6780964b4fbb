// Kernels newer than the rig's dissolve a group at an unbind. This is what a caller then gets.

#include <thread>

#include "engine/meter.hpp"
#include "unit/sysfs/machine.hpp"

namespace zes::test {
namespace {

// VF 1 has worked for 100 µs on the first engine when the card is unbound.
struct AfterAShortRead : Machine {
  void SetUp() override {
    ASSERT_EQ(busy_us_at(0), 0U);
    ASSERT_EQ(busy_us_at(100), 100U);
    tree.unbind(b60);
    for (auto& group : kernel->groups) group.dissolved = true;
  }

  Result<std::uint64_t> busy_us_at(std::uint64_t raw_us) {
    kernel->set_active_ticks(b60, b60.engines[0], 1, raw_us * b60.gts[0].clock_hz / 1'000'000);
    std::this_thread::sleep_for(std::chrono::milliseconds{2});  // N7
    return meter.read_functions().map([](const auto& now) { return now.ledger->active_us(0, 1); });
  }

  void rebind() {
    tree.bind(b60);
    tree.set_vfs(b60, 2);
  }

  Binding binding{start(b60, 2)};
  Meter meter{binding};
  std::size_t descriptors_when_closed = open_descriptors();
};

// N5, N9
TEST_F(AfterAShortRead, TheDeviceIsLostUntilTheRebind) {
  EXPECT_TRUE(fails(busy_us_at(100), Cause::lost, "unbound from xe"));
  EXPECT_TRUE(fails(busy_us_at(100), Cause::lost, "unbound from xe"));
  EXPECT_EQ(open_descriptors(), descriptors_when_closed);
  rebind();
  EXPECT_EQ(busy_us_at(0), 100U);
  EXPECT_EQ(busy_us_at(50), 150U);
}

// N5
TEST_F(AfterAShortRead, ACardThatIsBackAlreadyGivesNoError) {
  const auto descriptors = open_descriptors();
  rebind();
  EXPECT_EQ(busy_us_at(0), 100U);
  EXPECT_EQ(busy_us_at(50), 150U);
  EXPECT_EQ(open_descriptors(), descriptors);
}

}  // namespace
}  // namespace zes::test
