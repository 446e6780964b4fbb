// The estimated wait, the marks and the headline, against the mock's scheduler.

#include <array>
#include <span>

#include "cli/waits/scheduled_card.hpp"
#include "zes-top/model/marks.hpp"
#include "zes-top/output/headline.hpp"

namespace zes::test {
namespace {

using top::MarkKind;

double wait_ms(const top::DeviceSample& card, std::size_t function) {
  return wait_on(card.functions[function], 0).value_or(top::Wait{-1}).ms;
}

// One engine, with the share and the profile of each function, all entitled to an eighth.
top::DeviceSample made_up(const std::vector<std::pair<double, top::Profile>>& loads) {
  top::DeviceSample card{.identity = {.engines = {{}}}, .busy = {0.0}, .measured_ms = 1000};
  for (std::uint32_t number = 0; const auto& [share, profile] : loads) {
    card.functions.push_back({.identity = {number++},
                              .busy = {share},
                              .entitlement_use = {share * 8},
                              .profile = profile});
    *card.busy[0] += share;
  }
  add_waits(card);
  return card;
}

top::Profile turns_of(std::uint64_t ms) { return {ms, "low"}; }

TEST(Waits, TheStutterIsOneTurnOfTheHogAndItsCureToo) {
  const auto stutter = ScheduledCard{{{8}, hog(100), desktop, {}}}.sample_second();
  EXPECT_EQ(wait_ms(stutter, 2), 100);
  EXPECT_EQ(mark_on_engine(stutter, 2, 0), MarkKind::waiting);
  const auto [lead, rest] = headline_of(stutter, find_focus(stutter));
  EXPECT_EQ(lead + rest, "VF 2 waits up to 100 ms for rcs0, behind VF 1");

  const auto cured = ScheduledCard{{{8}, hog(4), {4, 4, 16.7}, {}}}.sample_second();
  EXPECT_EQ(wait_ms(cured, 2), 4);
  EXPECT_FALSE(is_contended(cured));
}

TEST(Waits, BatchVmsThatSplitAnEngineEvenlyAreNoVictims) {
  const auto card = ScheduledCard{{{}, hog(100), hog(100), hog(100)}}.sample_second();
  EXPECT_EQ(wait_ms(card, 1), 200);
  EXPECT_FALSE(is_contended(card));
}

TEST(Waits, TimeoutsStrictSchedulingAndUnlimitedQuantaCount) {
  const top::Profile slow_to_stop{100, "low", 0, 16'000};
  EXPECT_EQ(wait_ms(made_up({{0.9, slow_to_stop}, {0.1, turns_of(16)}}), 1), 116);
  // An idle function has no work to stop.
  const top::Profile strict{20, "normal", 0, 16'000};
  EXPECT_EQ(wait_ms(made_up({{0, strict}, {0.1, turns_of(16)}, {0, turns_of(50)}}), 1), 20);
  EXPECT_EQ(wait_ms(made_up({{0.9, turns_of(0)}, {0.1, turns_of(0)}}), 1), 900);
  // It needs a fiftieth of a round of 111 ms.
  EXPECT_NEAR(
      wait_ms(made_up({{0.9, turns_of(100)}, {0.08, turns_of(16)}, {0.02, turns_of(50)}}), 1),
      102.2, 0.1);
}

TEST(Waits, OverShareNeedsAVictimUnlessQuantaAreUnknown) {
  const auto mark_of_hog = [](const top::Profile& profile) {
    auto card = made_up({{0.8, profile}, {0.2, turns_of(16)}});
    return mark_on_engine(card, 0, 0);
  };
  EXPECT_EQ(mark_of_hog(turns_of(64)), MarkKind::over_share);
  EXPECT_EQ(mark_of_hog(turns_of(16)), MarkKind::at_limit);
  const top::Profile unknown{fail(Cause::unsupported, "no file")};
  EXPECT_EQ(mark_of_hog(unknown), MarkKind::over_share);
  EXPECT_EQ(wait_ms(made_up({{0.8, unknown}, {0.2, turns_of(16)}}), 1), -1);
}

TEST(Waits, TheHeadlineHoldsStillWhileTwoVictimsTradePlaces) {
  std::optional<top::Focus> focus;
  std::string first;
  for (const double share : {0.051, 0.049, 0.052, 0.048}) {
    const auto card =
        made_up({{0.9, turns_of(100)}, {share, turns_of(16)}, {0.1 - share, turns_of(16)}});
    focus = find_focus(card, focus);
    const auto [lead, rest] = headline_of(card, focus);
    if (first.empty()) first = lead + rest;
    EXPECT_EQ(lead + rest, first);
  }
  EXPECT_EQ(first, "VF 1 waits up to 106 ms for rcs0, behind the host; 1 more waits");
}

// Idle, endless, or periodic with 2 to 40% of the engine; one in eight keeps its idle turns.
std::vector<Tenant> random_tenants(std::mt19937& random) {
  constexpr std::array quanta{2U, 4U, 8U, 16U, 16U, 32U, 64U, 100U};
  std::vector<Tenant> tenants(3 + random() % 6);
  for (auto& tenant : std::span{tenants}.subspan(1)) {
    tenant.quantum_ms = quanta.at(random() % quanta.size());
    const auto kind = random() % 10;
    if (kind < 2) tenant = hog(tenant.quantum_ms);
    if (kind >= 5) {
      tenant.period_ms = static_cast<double>(5 + random() % 95);
      tenant.work_ms = tenant.period_ms * static_cast<double>(2 + random() % 39) / 100;
    }
    tenant.keeps_idle_turn = random() % 8 == 0;
  }
  return tenants;
}

// `add_waits` takes a short cut, and the advice does not.
TEST(Waits, EachIsTheSumOfTheTurnsBeforeIt) {
  for (int seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    const auto card = ScheduledCard{random_tenants(random)}.sample_second();
    for (std::size_t function = 0; function < card.functions.size(); ++function) {
      const auto turns = turns_before(card, function, 0).value();
      double sum_ms = 0;
      for (const auto& turn : turns) sum_ms += turn.ms;
      const auto wait = wait_on(card.functions[function], 0).value();
      EXPECT_NEAR(wait.ms, sum_ms, 0.051) << seed << ", function " << function;
      EXPECT_EQ(turns[wait.behind].ms, std::ranges::max(turns, {}, &top::Turn::ms).ms) << seed;
    }
  }
}

// docs/diagnose.md quotes what this prints.
TEST(Waits, TheEstimateIsCloseToTheTrueWait) {
  constexpr int scenarios = 400;
  std::array<std::vector<double>, 2> ratios;  // on an engine with room, and on a full one
  for (int seed = 0; seed < scenarios; ++seed) {
    std::mt19937 random(seed);
    const auto tenants = random_tenants(random);
    ScheduledCard card{tenants};
    double true_ms = 0;
    const auto sample = card.sample([&] { true_ms = card.longest_true_wait_ms(0, random); });
    if (true_ms < 1) continue;
    const double ratio = wait_ms(sample, 0) / true_ms;
    ratios.at(*sample.busy[0] >= top::full_engine_share ? 1 : 0).push_back(ratio);
    // Only the size of periodic jobs is hidden from the estimate.
    const auto is_periodic = [](const Tenant& tenant) { return tenant.period_ms > 0; };
    EXPECT_GE(ratio, std::ranges::any_of(tenants, is_periodic) ? 0.33 : 0.99) << seed;
  }
  const auto below = [](const std::vector<double>& some, double limit) {
    return std::ranges::count_if(some, [&](double ratio) { return ratio < limit; });
  };
  for (auto& some : ratios) {
    std::ranges::sort(some);
    fmt::print(
        "{} scenarios: {} too low, {} by over a fifth; least {:.2f}, median {:.2f}, 9th decile "
        "{:.2f}\n",
        some.size(), below(some, 0.99), below(some, 0.8), some.front(), some[some.size() / 2],
        some[some.size() * 9 / 10]);
    EXPECT_LE(below(some, 0.8), std::ssize(some) / 6);
    EXPECT_LE(some[some.size() / 2], 1.1);
  }
}

}  // namespace
}  // namespace zes::test
