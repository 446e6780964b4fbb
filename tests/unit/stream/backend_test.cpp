// The stream backend under the library's core, fed by hand.
#include <gtest/gtest.h>

#include <algorithm>
#include <thread>

#include "backend/stream/stream_backend.hpp"
#include "device/driver.hpp"
#include "load.hpp"
#include "support/latest.hpp"

namespace zes::stream {
namespace {

using Counts = std::vector<std::uint64_t>;

class HandFeed final : public Feed {
 public:
  explicit HandFeed(const Latest<Snapshot>& latest) : latest_{latest} {}

  Result<std::shared_ptr<const Snapshot>> current() override {
    if (auto snapshot = latest_.get()) return snapshot;
    return fail(Cause::unavailable, "stale");
  }

 private:
  const Latest<Snapshot>& latest_;
};

TEST(SharedFeed, AsksItsFeedOnceInAPollPeriod) {
  using std::chrono::hours;
  for (const auto period : {hours{0}, hours{1}}) {
    Latest<Snapshot> latest;
    SharedFeed feed{std::make_unique<HandFeed>(latest), period};
    feed.poll();
    latest.set(std::make_shared<Snapshot>());
    feed.poll();
    EXPECT_EQ(feed.state().snapshot != nullptr, period == hours{0});
  }
}

class Streamed : public testing::Test {
 protected:
  void feed(const Snapshot& snapshot) {
    latest_.set(std::make_shared<Snapshot>(decode(encode(snapshot)).value()));
  }
  void go_stale() { latest_.set(nullptr); }

  Driver& driver() { return driver_; }
  Device& device() { return *driver_.find({0, 3, 0, 0}).value(); }

  // The timestamp, ccs0's total, and ccs0's time for each function.
  Counts counts() {
    const auto reading = device().meter().read_functions().value();
    Counts all{reading.ledger->timestamp_us(), reading.ledger->active_us(1)};
    for (std::uint32_t function = 0; function <= reading.turn.vfs; ++function) {
      all.push_back(reading.ledger->active_us(1, function));
    }
    return all;
  }

  // Energy, the process's time, each before its timestamp, and VF 1's entitlement.
  Counts others() {
    const auto energy = device().sensors().list(energy_kind).value()[0].read().value();
    const auto list = device().processes().read().value();
    return {energy.microjoules, energy.timestamp_us,
            static_cast<std::uint64_t>(list.processes.at(0).busy_us.back().value_or(-1)),
            list.timestamp_us, device().entitlements().read(1, 1).value().entitled_us};
  }

  static Counts minus(Counts after, const Counts& before) {
    std::ranges::transform(after, before, after.begin(), std::minus{});
    return after;
  }

 private:
  Latest<Snapshot> latest_;
  Driver driver_{make_backend("relay", std::make_unique<HandFeed>(latest_))};
};

TEST_F(Streamed, SaysWhyThereIsNoCardUntilOneComes) {
  EXPECT_EQ(reason_of(driver().check_any_device()), "stale");
  EXPECT_FALSE(driver().backend().simulated());
  auto snapshot = load_at(0);
  snapshot.simulated = true;
  feed(snapshot);
  EXPECT_TRUE(driver().backend().simulated());
  EXPECT_EQ(device().vf(1).function.owner().value(), (Owner{"vm", "web"}));
}

TEST_F(Streamed, GivesTheProgrammedLoadAtAnyPollingRate) {
  feed(load_at(0));
  const auto first = counts();
  const auto first_others = others();
  for (const std::uint64_t n : {1, 2, 2, 61, 3600}) {
    feed(load_at(n));
    const auto us = n * second_us;
    const auto energy_us = us + n % 2 * 700;
    const auto process_us = us + n % 2 * 1400;
    EXPECT_EQ(minus(counts(), first), (Counts{us, us * 4 / 10, us / 10, us * 3 / 10}));
    EXPECT_EQ(minus(others(), first_others),
              (Counts{energy_us * 75, energy_us, process_us / 4, process_us, us / 2}));
  }
  EXPECT_EQ(device().meter().discontinuities(), 0);
}

// N1, N5
TEST_F(Streamed, AStuckFunctionsTimestampStandsStillInAnyStream) {
  const auto pf_after = [&](std::uint64_t n, std::uint64_t stuck_s, const char* stream) {
    auto snapshot = load_at(n, stream);
    snapshot.cards[0].totals->stuck_us = {{0, 0}, {stuck_s * second_us, 0}};
    feed(snapshot);
    const auto& ccs0 = device().engines().value()->physical()[1];
    const auto reading = device().meter().read_functions().value();
    const auto stats = ccs0.activity(*reading.ledger, 0);
    return Counts{stats.activeTime, stats.timestamp, reading.ledger->is_stuck(1, 0)};
  };
  const auto first = pf_after(0, 0, "a");
  EXPECT_EQ(minus(pf_after(2, 2, "a"), first), (Counts{0, 0, 1}));
  EXPECT_EQ(minus(pf_after(3, 2, "a"), first), (Counts{second_us / 10, second_us, 0}));
  EXPECT_EQ(minus(pf_after(9, 7, "b"), first), (Counts{second_us / 10, second_us, 0}));

  auto damaged = load_at(0);
  damaged.cards[0].totals->stuck_us = {{0, 0}, {damaged.cards[0].totals->timestamp_us, 0}};
  EXPECT_EQ(reason_of(decode(encode(damaged))),
            "a snapshot is damaged: 'stuck_us' is more than all the time");
}

// Between two polls, VF 1 and a VF 2 come and go.
TEST_F(Streamed, KeepsSharesThroughChangesOfVfs) {
  const auto with = [](std::uint64_t n, std::uint64_t total, const Counts& functions) {
    auto snapshot = load_at(n);
    auto& card = snapshot.cards[0];
    card.discontinuities = n / 5;
    card.functions->resize(functions.size());
    card.totals->busy_us[1] = total;
    card.totals->function_busy_us = FunctionTimes{Counts(functions.size()), functions};
    card.totals->entitled_us = card.totals->function_busy_us;
    return snapshot;
  };
  feed(with(0, 0, {0, 0}));
  EXPECT_EQ(counts(), (Counts{500'000'000, 0, 0, 0}));
  feed(with(10, 6'000'000, {1'000'000}));
  EXPECT_EQ(counts(), (Counts{510'000'000, 6'000'000, 1'000'000}));
  EXPECT_EQ(device().meter().discontinuities(), 2);
  feed(with(20, 9'000'000, {2'000'000, 3'000'000, 4'000'000}));
  EXPECT_EQ(counts(), (Counts{520'000'000, 9'000'000, 2'000'000, 3'000'000, 4'000'000}));
  EXPECT_EQ(device().meter().discontinuities(), 4);
}

TEST_F(Streamed, AStaleCardKeepsItsHandlesAndHasNoValues) {
  feed(load_at(1));
  const auto before = counts();
  go_stale();
  EXPECT_EQ(device().engines().value()->ids().size(), 2);
  EXPECT_EQ(device().binding().enabled_vfs().value(), 1);
  EXPECT_EQ(device().vf(1).function.info().value().address.function, 1);
  EXPECT_EQ(reason_of(device().meter().read()), "stale");
  EXPECT_EQ(reason_of(device().processes().read()), "stale");
  EXPECT_EQ(reason_of(device().vf(1).function.owner()), "stale");
  EXPECT_EQ(reason_of(device().sensors().list(temperature_kind).value()[0].read()), "stale");

  feed(load_at(11));
  EXPECT_EQ(minus(counts(), before), (Counts{10'000'000, 4'000'000, 1'000'000, 3'000'000}));
  EXPECT_EQ(device().sensors().list(temperature_kind).value()[0].read().value(), 51);
}

// N1, N5: after a reboot the clock is earlier, and on another host it is later.
TEST_F(Streamed, ANewStreamGoesOnWhereTheLastStopped) {
  feed(load_at(100));
  for (const std::uint64_t boot_s : {3, 90'000}) {
    const auto before = counts();
    const auto others_before = others();
    feed(load_at(20, std::to_string(boot_s), boot_s));
    EXPECT_EQ(counts(), before);
    EXPECT_EQ(others(), others_before);
    feed(load_at(22, std::to_string(boot_s), boot_s));
    EXPECT_EQ(minus(counts(), before), (Counts{2'000'000, 800'000, 200'000, 600'000}));
    EXPECT_EQ(minus(others(), others_before),
              (Counts{150'000'000, 2'000'000, 500'000, 2'000'000, 1'000'000}));
  }
  EXPECT_EQ(device().meter().discontinuities(), 2);
}

TEST_F(Streamed, AMeterThatStoodStillOrJumpedAddsNeitherEnergyNorTime) {
  const auto with = [&](std::uint64_t n, std::uint64_t joules) {
    auto snapshot = load_at(n);
    snapshot.cards[0].sensors.energy_meters->at(0).value = {joules * 1'000'000, n * second_us};
    feed(snapshot);
    const auto counts = others();
    return Counts{counts[0], counts[1]};
  };
  const auto first = with(1, 100);
  EXPECT_EQ(with(2, 100), first);
  EXPECT_EQ(with(3, 3900), first);
  EXPECT_EQ(minus(with(4, 3958), first), (Counts{58'000'000, second_us}));
}

TEST_F(Streamed, DamagedTotalsNeitherFallNorOutrunTheClock) {
  feed(load_at(10));
  const auto before = counts();
  auto odd = load_at(11);
  odd.cards[0].totals->busy_us[1] = 0;
  odd.cards[0].totals->function_busy_us = FunctionTimes{{0, 0}, {max_count, 0}};
  feed(odd);
  EXPECT_EQ(minus(counts(), before), (Counts{second_us, 0, second_us, 0}));
}

TEST_F(Streamed, ACardThatIsMissingReplacedOrRecordedAsLostIsLost) {
  std::vector<Snapshot> losses(4, load_at(1));
  losses[0].cards.clear();
  losses[1].cards[0].info.device_id = 1;
  losses[2].cards[0].engines->front().instance = 1;
  losses[3].cards[0].functions = fail(Cause::lost, "unbound");
  losses[3].cards[0].totals = fail(Cause::lost, "unbound");
  for (const auto& loss : losses) {
    feed(load_at(0));
    EXPECT_TRUE(device().meter().read());
    feed(loss);
    const auto vfs = device().binding().enabled_vfs();
    EXPECT_TRUE(!vfs && vfs.error().cause == Cause::lost);
  }
}

TEST_F(Streamed, RecordedErrorsKeepTheirReasons) {
  auto snapshot = load_at(0);
  snapshot.cards[0].totals->function_busy_us = fail(Cause::unsupported, "an old kernel");
  feed(snapshot);
  EXPECT_TRUE(device().meter().read());
  EXPECT_EQ(reason_of(device().meter().read_functions()), "an old kernel");
}

TEST(StreamedCard, AsksItsFeedOnceInAPollPeriod) {
  using namespace std::chrono_literals;
  for (const auto period : {0h, 1h}) {
    Latest<Snapshot> latest;
    latest.set(std::make_shared<Snapshot>(load_at(0)));
    const auto backend = make_backend("relay", std::make_unique<HandFeed>(latest), period);
    const auto card = backend->scan().value().cards.at(0);
    const auto before = card->changes();
    latest.set(std::make_shared<Snapshot>(load_at(1)));
    EXPECT_EQ(card->changes() != before, period == 0h);
  }
}

TEST_F(Streamed, ThreadsSeeOnlyWholeSnapshots) {
  feed(load_at(0));
  constexpr std::uint64_t last = 50;
  const auto watch = [&] {
    for (std::uint64_t us = 0; us < last * second_us; std::this_thread::yield()) {
      const auto seen = counts();
      us = seen[0] - 500 * second_us;
      EXPECT_EQ(seen[3], us * 3 / 10);
      EXPECT_TRUE(device().vf(1).function.info() && driver().devices());
    }
  };
  const std::array watchers{std::jthread{watch}, std::jthread{watch}};
  for (std::uint64_t n = 1; n <= last; ++n) feed(load_at(n));
}

}  // namespace
}  // namespace zes::stream
