// The exporter's sums and bills, from snapshots that the tests make up.

#include "zes-top/model/accounts.hpp"

#include "cli/metrics_page.hpp"
#include "zes-top/model/sampler.hpp"

namespace zes::test {
namespace {

// A card with two VFs, and the engines vcs0, vcs1 and ccs0.
class Billing : public testing::Test {
 protected:
  static constexpr std::size_t ccs0 = 2;

  Billing() { set_counters(1000); }

  void set_counters(std::uint64_t seconds) {
    const std::vector<std::uint64_t> times_us(3, seconds * 1'000'000);
    card.totals = {0, times_us, FunctionTimes(3, times_us), fail(Cause::unsupported, "none")};
  }

  void give(std::size_t function, const std::string& name) {
    card.functions->at(function).owner = Owner{"vm", name};
  }

  void release(std::size_t function) { card.functions->at(function).owner = std::nullopt; }

  void work(std::size_t function, std::uint64_t seconds, std::size_t engine = ccs0) {
    card.totals->busy_us[engine] += seconds * 1'000'000;
    by_function()->at(engine)[function] += seconds * 1'000'000;
  }

  Result<FunctionTimes>& by_function() { return card.totals->function_busy_us; }

  top::Sample take(std::chrono::seconds later) {
    elapsed += later;
    return sampler.add({.elapsed = elapsed, .cards = {card}});
  }

  void sample(std::chrono::seconds later = std::chrono::seconds{10}) {
    const auto taken = take(later);
    page = parse_metrics(page_after(accounts, taken, Time{elapsed}));
  }

  std::optional<double> value(const std::string& metric, const std::string& labels) const {
    const auto found = page.find(of_card(metric, labels));
    return found == page.end() ? std::nullopt : std::optional{found->second};
  }

  std::optional<double> billed(const std::string& owner,
                               const std::string& kind = "compute") const {
    return value("zes_owner_busy_seconds_total",
                 R"(class=")" + kind + R"(",owner_kind="vm",owner=")" + owner + '"');
  }

  std::optional<double> vf1_busy() const {
    return value("zes_function_busy_seconds_total",
                 R"(tile="0",engine="ccs0",class="compute",function="1")");
  }

  CardState card{.info = {.address = {.bus = 3}},
                 .engines = std::vector<EngineId>{{0, EngineClass::video, 0},
                                                  {0, EngineClass::video, 1},
                                                  {0, EngineClass::compute, 0}},
                 .functions = std::vector<FunctionState>(3)};
  top::Sampler sampler;
  top::Accounts accounts;
  std::chrono::seconds elapsed{};
  Series page;
};

TEST_F(Billing, AnOwnerStartsAtZeroAndAddsUpItsFunctionsAndEngines) {
  give(1, "a");
  give(2, "a");
  sample();
  EXPECT_EQ(billed("a", "video"), 0);
  work(0, 1, 0);
  work(1, 2, 0);
  work(1, 4, 1);
  work(2, 5, 1);
  work(2, 3);
  sample();
  EXPECT_EQ(billed("a", "video"), 11);
  EXPECT_EQ(billed("a"), 3);
}

TEST_F(Billing, TheIntervalOfAHandoverGoesToTheOldOwner) {
  give(1, "a");
  sample();
  work(1, 3);
  give(1, "b");
  sample();
  EXPECT_EQ(billed("b"), 0);
  work(1, 5);
  sample();
  EXPECT_EQ(billed("a"), 3);
  EXPECT_EQ(billed("b"), 5);
  EXPECT_EQ(vf1_busy(), 8);
}

TEST_F(Billing, NobodyPaysForAnotherOwnerWhoCameAndWentWhileTheCountersWereUnreadable) {
  give(1, "a");
  sample();
  work(1, 7);
  const auto counters = std::exchange(by_function(), fail(Cause::exhausted, "no files"));
  give(1, "b");
  sample();
  by_function() = counters;
  give(1, "a");
  sample();
  EXPECT_EQ(billed("a"), 0);
}

TEST_F(Billing, TimeWithoutAnOwnerGoesOnlyToOneThatIsSoonBack) {
  const auto hide_then = [&](const std::string& owner, int seconds) {
    release(1);
    sample();
    work(1, 7);
    sample();
    give(1, owner);
    sample(std::chrono::seconds{seconds - 20});
  };
  give(1, "a");
  sample();
  hide_then("a", 60);
  EXPECT_EQ(billed("a"), 7);
  hide_then("a", 61);
  EXPECT_EQ(billed("a"), 7);
  hide_then("b", 30);
  sample();
  EXPECT_EQ(billed("a"), 7);
  EXPECT_EQ(billed("b"), 0);
}

TEST_F(Billing, UnreadableCountersAreLeftOutAndThenCatchUp) {
  give(1, "a");
  sample();
  work(1, 4);
  const auto kept = std::exchange(by_function(), fail(Cause::exhausted, "no descriptors"));
  sample();
  EXPECT_EQ(billed("a"), std::nullopt);
  EXPECT_EQ(vf1_busy(), std::nullopt);
  EXPECT_EQ(value("zes_engine_busy_seconds_total", R"(tile="0",engine="ccs0",class="compute")"), 4);
  by_function() = kept;
  sample();
  EXPECT_EQ(billed("a"), 4);
}

TEST_F(Billing, ALostCardHasAStateAndNoCounters) {
  give(1, "a");
  sample();
  card.totals = fail(Cause::lost, "unbound", "bind it");
  card.functions = fail(card.totals.error());
  sample();
  EXPECT_EQ(value("zes_device_health", R"(state="lost",reason="unbound; bind it")"), 1);
  EXPECT_EQ(value("zes_device_up", ""), 0);
  EXPECT_FALSE(mentions(page, "_total"));
}

TEST_F(Billing, SumsGoOnWhenAnotherCardTakesTheAddress) {
  give(1, "a");
  sample();
  for (const std::uint64_t start_s : {0, 5000}) {
    work(1, 2);
    sample();
    ++card.generation;
    set_counters(start_s);  // below the old card's, and then above
    sample();
  }
  EXPECT_EQ(vf1_busy(), 4);
  EXPECT_EQ(billed("a"), 4);
}

TEST_F(Billing, ADepartedOwnerExpiresAfter15MinutesAndAnIdleOneStays) {
  give(1, "gone");
  give(2, "idle");
  sample();
  work(1, 1);
  release(1);
  sample();
  sample(std::chrono::seconds{15 * 60 - 1});
  EXPECT_EQ(billed("gone"), 1);
  sample(std::chrono::seconds{1});
  EXPECT_EQ(billed("gone"), std::nullopt);
  EXPECT_EQ(billed("idle"), 0);
}

TEST_F(Billing, OnlyTheLatest512DepartedOwnersStay) {
  for (int owner = 0; owner < 520; ++owner) {
    give(1, std::to_string(owner));
    const auto taken = take(std::chrono::seconds{1});
    accounts.post(taken, Time{elapsed});
  }
  sample();
  EXPECT_EQ(billed("6"), std::nullopt);
  EXPECT_EQ(billed("7"), 0);
  EXPECT_EQ(billed("519"), 0);
}

TEST_F(Billing, SensorsWithTheSameLabelsMakeOneSeries) {
  auto& [clocks, memories, meters, plain, settings] = card.sensors;
  clocks = {{{.value = ClockState{900}}, {.value = ClockState{1200}}}};
  memories = {{{.facts = {.size_bytes = 30}, .value = fail(Cause::permission, "hidden")},
               {.facts = {.size_bytes = 12}, .value = 5}}};
  plain[temperature_kind] = {
      {{.value = 71},
       {.value = 55},
       {.facts = Site::memory, .value = fail(Cause::unavailable, "asleep")}}};
  for (const std::uint64_t joules : {100, 130}) {
    meters->assign(2, {.value = EnergyCount{joules * 1'000'000}});
    sample();
  }
  EXPECT_EQ(value("zes_clock_hertz", R"(tile="0",domain="gpu")"), 1.2e9);
  EXPECT_EQ(value("zes_memory_size_bytes", R"(tile="0",location="device")"), 42);
  EXPECT_EQ(value("zes_energy_joules_total", R"(tile="0",domain="card")"), 30);
  EXPECT_EQ(value("zes_temperature_celsius", R"(site="gpu")"), 71);
  EXPECT_FALSE(mentions(page, "zes_memory_used_bytes"));
  EXPECT_FALSE(mentions(page, R"(site="memory")"));
}

}  // namespace
}  // namespace zes::test
