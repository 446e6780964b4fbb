#include "unit/sysfs/xe_machine.hpp"

namespace zes::test {
namespace {

// Three VFs, on a card that can have as many as the parameter says.
struct XeMirror : XeMachine, testing::WithParamInterface<unsigned> {
  XeMirror() {
    firmware->total_vfs = GetParam();
    start_with(3);
    set_quanta(16);
  }

  void expect_apart() {
    EXPECT_TRUE(card->check_vf_counters());
    ASSERT_TRUE(card->read(raw));
    EXPECT_EQ(raw.functions, 4U);
  }

  void expect_refusal() {
    EXPECT_TRUE(fails(card->check_vf_counters(), Cause::unsupported, "itself; update the GuC"));
    ASSERT_TRUE(card->read(raw));
    EXPECT_EQ(raw.functions, 1U);
  }
};

INSTANTIATE_TEST_SUITE_P(TotalVfs, XeMirror, testing::Values(3, 7),
                         testing::PrintToStringParamName());

// N9
TEST_P(XeMirror, ARefusalLeavesTheWholeDeviceAndNoProbeOpen) {
  firmware->refusing_gts = {0, 1};
  for (unsigned function = 0; function <= 3; ++function) {
    kernel->set_active_ticks(b60, {0, 0, 0}, function, 70);
  }
  const auto before = open_descriptors();
  expect_refusal();
  EXPECT_EQ(raw.ticks, (std::vector<std::uint64_t>{70, 0, 0, 0, 0}));
  expect_to_settle_at(before + 5);

  kernel->calls = 0;
  expect_refusal();
  EXPECT_EQ(kernel->calls, 1U);
}

// N3
TEST_P(XeMirror, ARefusalOnOneGtKeepsTheSumOfTheOther) {
  firmware->refusing_gts = {1};
  for (unsigned function = 0; function <= 3; ++function) {
    kernel->set_active_ticks(b60, {0, 4, 0}, function, 1 + function);
    kernel->set_active_ticks(b60, {1, 2, 0}, function, 70);
  }
  expect_refusal();
  EXPECT_EQ(raw.ticks, (std::vector<std::uint64_t>{0, 0, 70, 0, 10}));
}

TEST_P(XeMirror, ARefusalIsFoundWithoutARenderNode) {
  tree.remove(b60.render_node());
  firmware->refusing_gts = {0, 1};
  expect_refusal();
  EXPECT_EQ(raw.ticks_per_second, (std::vector{19.2e6, 19.2e6, 38.4e6, 38.4e6, 19.2e6}));
}

TEST_P(XeMirror, ARefusalIsFoundOnABusyCardWithUnlimitedQuanta) {
  set_quanta(0);
  firmware->refusing_gts = {0, 1};
  firmware->load = 0.4;
  expect_refusal();
}

TEST_P(XeMirror, ARefusalEndsWithItsVfs) {
  firmware->refusing_gts = {0, 1};
  expect_refusal();
  firmware->refusing_gts = {};
  change_vfs(3);
  ASSERT_TRUE(card->check_binding());
  expect_apart();
}

TEST_P(XeMirror, EqualLoadsAreNoRefusal) {
  firmware->load = 0.25;
  expect_apart();
}

TEST_P(XeMirror, UnlimitedQuantaAreNoRefusalWhateverTheyEntitleTo) {
  set_quanta(0);
  for (const double entitlement : {0.0, 1.0}) {
    firmware->entitlement = entitlement;
    change_vfs(3);
    ASSERT_TRUE(card->check_binding());
    expect_apart();
  }
}

TEST_P(XeMirror, FunctionsThatWorkDifferentlyAreNoRefusalWhateverTheirEntitlement) {
  firmware->entitlement = 1.0;
  firmware->load = 0.2;
  firmware->pf_is_idle = true;
  expect_apart();
}

TEST_P(XeMirror, VfsThatAreStillComingAreNoRefusal) {
  firmware->refusing_gts = {0, 1};
  firmware->after_read = [this, reads = 0]() mutable {
    if (++reads == 2) firmware->refusing_gts = {};
  };
  expect_apart();
}

TEST_P(XeMirror, VfsThatWentSinceTheCheckAreNoRefusal) {
  change_vfs(0);
  EXPECT_TRUE(card->check_vf_counters());
  EXPECT_TRUE(fails(card->read(raw), Cause::unavailable, "is changing"));
}

TEST_P(XeMirror, GarbledTotalTicksCostOnlyTheEntitlement) {
  tree.write(b60.pmu_dir() + "/events/engine-total-ticks", "?");
  expect_apart();
  EXPECT_TRUE(fails(card->read_entitled(raw), Cause::failed, "engine-total-ticks"));
}

}  // namespace
}  // namespace zes::test
