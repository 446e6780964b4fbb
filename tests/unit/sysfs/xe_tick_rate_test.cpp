// What xe's total ticks may and may not decide: the tick rate, and whether a record is unwritten.

#include "support/wait.hpp"
#include "unit/sysfs/xe_machine.hpp"

namespace zes::test {
namespace {

struct XeTickRate : XeMachine {
  // Of GT 0, whose reference clock is 19.2 MHz. A busy machine blurs some windows.
  void expect_it_to_become(double hz) {
    EXPECT_NO_THROW(wait_until([&] { return card->read(raw) && raw.ticks_per_second[0] == hz; }));
  }
};

TEST_F(XeTickRate, FasterTicksRaiseItWithoutVfs) {
  firmware->tick_rate = 2;
  start_with(0);
  ASSERT_TRUE(card->read(raw));
  EXPECT_EQ(raw.ticks_per_second[0], 19.2e6);  // nobody waits for the check
  expect_it_to_become(38.4e6);

  change_vfs(2);
  ASSERT_TRUE(card->check_binding() && card->read(raw));
  EXPECT_EQ(raw.ticks_per_second[0], 38.4e6);
}

TEST_F(XeTickRate, FasterTicksRaiseItUnderLimitedQuanta) {
  firmware->tick_rate = 2;
  firmware->total_vfs = 7;
  start_with(7);
  set_quanta(16);
  expect_it_to_become(38.4e6);
  EXPECT_EQ(raw.functions, 8U);
}

TEST_F(XeTickRate, TheCheckWaitsForTheFirstWrite) {
  firmware->tick_rate = 2;
  firmware->has_written = false;
  start_with(3);
  set_quanta(16);
  read_on();
  EXPECT_EQ(raw.functions, 4U);
  firmware->has_written = true;
  expect_it_to_become(38.4e6);
}

TEST_F(XeTickRate, SlowerTicksAndUnlimitedQuantaLeaveIt) {
  firmware->tick_rate = 0.5;
  start_with(0);
  read_on();
  EXPECT_EQ(raw.ticks_per_second[0], 19.2e6);

  firmware->tick_rate = 2;
  change_vfs(3);
  set_quanta(16);
  tree.write(profile_file(2, "exec_quantum_ms"), "0\n");
  ASSERT_TRUE(card->check_binding());
  read_on();
  EXPECT_EQ(raw.ticks_per_second[0], 19.2e6);
}

TEST_F(XeTickRate, AMirrorThatShowsLateIsARefusalAndNoFasterClock) {
  firmware->refusing_gts = {0, 1};
  firmware->has_written = false;
  start_with(3);
  set_quanta(16);
  ASSERT_TRUE(card->check_vf_counters() && card->read(raw));
  firmware->has_written = true;
  EXPECT_NO_THROW(wait_until([&] { return card->read(raw) && raw.functions == 1; }));
  read_on();
  EXPECT_EQ(raw.ticks_per_second[0], 19.2e6);
  EXPECT_TRUE(fails(card->check_vf_counters(), Cause::unsupported, "refused"));
}

TEST_F(XeTickRate, NoDescriptorStaysOpenForTheCheck) {
  start_with(3);
  expect_to_settle_at(open_descriptors() + 20);
}

TEST_F(XeTickRate, TheGainAtEachReadGivesNoRefusalAndNoWrongRate) {
  firmware->gain_s = 33e-6;
  firmware->total_vfs = 1;
  b60.gts[0].clock_hz = 24'000'000;
  start_with(1);
  set_quanta(16);
  EXPECT_TRUE(card->check_vf_counters());

  tree.remove(b60.render_node());
  tree.unbind(b60);
  tree.bind(b60);
  ASSERT_TRUE(card->check_binding() && card->read(raw));
  EXPECT_EQ(raw.ticks_per_second[0], 24e6);
}

TEST_F(XeTickRate, WithoutANodeItIsUnavailableUntilTheFirstWrite) {
  firmware->has_written = false;
  start_with(0);
  tree.remove(b60.render_node());
  EXPECT_TRUE(fails(card->read(raw), Cause::unavailable, "until the firmware first writes"));
  firmware->has_written = true;
  expect_it_to_become(19.2e6);
}

TEST_F(XeTickRate, TotalsThatStandStillProveARecordUnwrittenOnlyUnderALimitedQuantum) {
  start_with(2);
  set_quanta(16);
  ASSERT_TRUE(card->read(raw));
  EXPECT_FALSE(card->is_unwritten(0, 1));
  firmware->has_written = false;
  EXPECT_TRUE(card->is_unwritten(0, 1));
  set_quanta(0);
  EXPECT_FALSE(card->is_unwritten(0, 1));
}

}  // namespace
}  // namespace zes::test
