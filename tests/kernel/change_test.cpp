// The machine changes while a client polls it. The client fails a test by itself if it sees a
// negative step, a share above 1 or a leak (N5).

#include <gmock/gmock.h>

#include <chrono>
#include <future>
#include <thread>

#include "kernel/polling_client.hpp"

namespace zes::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

void let_a_second_pass() { std::this_thread::sleep_for(std::chrono::seconds{1}); }

// No engine gets more than half, so that a counter's jump stands out even if it is spread over
// time.
unsigned light_load(unsigned engine, unsigned function) {
  return distinct_load(engine, function) / 2 + 5;
}
constexpr double above_light_loads = 0.75;

// Reverses the loads, so that none is the same after a change as before it.
unsigned other_light_load(unsigned engine, unsigned function) {
  return light_load(engine, 7 - function);
}

class WhilePolling : public testing::Test {
 protected:
  // Leaves counts behind that are large enough to jump.
  void start_with_vfs(unsigned vfs) {
    card.set_vfs(vfs);
    const auto loads = program(card, light_load);
    client.poll(card);
    let_a_second_pass();
    expect_right_in_a_second(loads);
  }

  void expect_right_in_a_second(const Loads& loads) {
    let_a_second_pass();
    expect_loads(client.measure(card), card, loads);
    EXPECT_EQ(client.descriptors(), loads.size() * (card.vfs() + 1));
  }

  StandIn card;
  PollingClient client;
};

// N2, N6
TEST_F(WhilePolling, VfsGoFrom7To0To4) {
  start_with_vfs(7);
  for (const unsigned vfs : {0, 4}) {
    card.set_vfs(vfs);
    expect_right_in_a_second(program(card, other_light_load));
  }
  EXPECT_LT(client.extremes(card).highest_share, above_light_loads);
}

TEST_F(WhilePolling, VfsGoFrom7To0To7BetweenTwoPolls) {
  start_with_vfs(7);
  client.pause(card);
  card.set_vfs(0);
  card.set_vfs(7);
  const auto loads = program(card, other_light_load);
  client.poll(card);
  expect_right_in_a_second(loads);
  EXPECT_LT(client.extremes(card).highest_share, above_light_loads);
}

// Until the jump every function claims its whole engine. The loads then leave little idle time in
// which to pay such claims off unseen.
TEST_F(WhilePolling, VfsGoFrom7To0To4AndTheCountersJumpLate) {
  start_with_vfs(7);
  card.set_vfs(0);
  expect_right_in_a_second(program(card, other_light_load));
  card.delay_first_update_ms(700);
  card.set_vfs(4);
  expect_right_in_a_second(program(
      card, [](unsigned engine, unsigned function) { return 120 + 30 * function + engine; }));
}

TEST_F(WhilePolling, VfsGoFrom7To0To7BetweenTwoPollsAndTheCountersJumpLate) {
  start_with_vfs(7);
  client.pause(card);
  card.delay_first_update_ms(700);
  card.set_vfs(0);
  card.set_vfs(7);
  const auto loads = program(card, distinct_load);
  client.poll(card);
  expect_right_in_a_second(loads);
}

class WhilePollingVfs : public WhilePolling, public testing::WithParamInterface<unsigned> {};

using UnbindWhilePolling = WhilePollingVfs;
INSTANTIATE_TEST_SUITE_P(Vfs, UnbindWhilePolling, testing::Values(0, 3));

// N9
TEST_P(UnbindWhilePolling, IsALostDeviceAndNeverAnIdleOneUntilTheRebind) {
  start_with_vfs(GetParam());
  card.unbind();
  let_a_second_pass();
  const auto seen = client.measure(card);
  EXPECT_EQ(seen.totals.result, ZE_RESULT_ERROR_DEVICE_LOST);
  EXPECT_EQ(seen.functions.result, ZE_RESULT_ERROR_DEVICE_LOST);
  EXPECT_EQ(seen.vfs.result, GetParam() > 0 ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS);
  EXPECT_GT(client.extremes(card).lowest_share, 0);
  EXPECT_THAT(client.explain(card, ZES_SHIM_TOPIC_ENGINE_ACTIVITY).reason, HasSubstr("unbound"));
  EXPECT_THAT(client.devices(), ElementsAre(card.address()));
  EXPECT_EQ(client.descriptors(), 0);

  card.rebind();
  card.set_vfs(GetParam());
  expect_right_in_a_second(program(card, other_light_load));
  EXPECT_LT(client.extremes(card).highest_share, above_light_loads);
}

// Nothing but silence tells of it: the card looks as it did, and the old counters still answer.
TEST_P(UnbindWhilePolling, AndARebindBetweenTwoPollsAreNoticed) {
  start_with_vfs(GetParam());
  client.pause(card);
  card.unbind();
  card.rebind();
  card.set_vfs(GetParam());
  const auto loads = program(card, other_light_load);
  client.poll(card);
  expect_right_in_a_second(loads);
}

TEST_F(WhilePolling, ACardThatAppearsIsInTheNextList) {
  start_with_vfs(0);
  EXPECT_THAT(client.devices(), ElementsAre(card.address()));
  StandIn late{slot_with_63_vfs, Layout::two_tile};
  EXPECT_THAT(client.devices(), ElementsAre(card.address(), late.address()));
  late.set_vfs(2);
  const auto loads = program(late, distinct_load);
  client.poll(late);
  expect_loads(client.measure(late), late, loads);
}

TEST(StartedWithoutACard, TheFirstOneIsInTheNextList) {
  PollingClient client;
  EXPECT_THAT(client.devices(), ElementsAre());
  const StandIn card;
  EXPECT_THAT(client.devices(), ElementsAre(card.address()));
  const auto loads = program(card, distinct_load);
  client.poll(card);
  expect_loads(client.measure(card), card, loads);
}

// The change cannot end before the test lets it, so whatever is answered meanwhile did not wait.
TEST_F(WhilePolling, ASlowChangeOfVfsStallsOnlyItsOwnCard) {
  StandIn other{slot_with_63_vfs};
  other.set_vfs(2);
  const auto other_loads = program(other, distinct_load);
  start_with_vfs(0);
  client.poll(other);

  card.hold_vfs(true);
  auto change = std::async(std::launch::async, [&] { card.set_vfs(4); });
  EXPECT_NO_THROW({
    while (!std::filesystem::exists(card.sysfs() / "virtfn3")) let_a_second_pass();
    auto polls = client.finished_polls(card);
    for (unsigned earlier = 0; polls != earlier; polls = client.finished_polls(card)) {
      earlier = polls;
      let_a_second_pass();
    }
    EXPECT_THAT(client.devices(), ElementsAre(card.address(), other.address()));
    expect_loads(client.measure(other), other, other_loads);
    EXPECT_THAT(PollingClient{}.devices(), ElementsAre(card.address(), other.address()));
    EXPECT_EQ(client.finished_polls(card), polls) << "no call was waiting for the change";
  });
  EXPECT_EQ(change.wait_for(std::chrono::seconds{0}), std::future_status::timeout);
  card.hold_vfs(false);
  change.get();

  const auto loads = program(card, other_light_load);
  let_a_second_pass();
  expect_loads(client.measure(card), card, loads);
  EXPECT_LT(client.extremes(card).highest_share, above_light_loads);
}

}  // namespace
}  // namespace zes::test
