// N3 to N8 over random counter histories. RC_PARAMS="seed=N max_success=M" tries others.

#include <cstdlib>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "unit/core/history.hpp"

namespace zes::test {
namespace {

// The handles of vcs0, vcs1 and ccs0 come first.
constexpr std::size_t compute_all = 3;
constexpr std::size_t media_all = 4;
constexpr std::size_t all_engines = 5;

template <typename Property>
void check_property(Property property) {
  ::setenv("RC_PARAMS", "seed=20261 max_success=100 noshrink=1", /*overwrite=*/0);
  EXPECT_TRUE(rc::check(property));
}

// From 1 ms up to a drawn limit, so that some histories are read densely and some rarely.
std::function<int()> draw_pauses() {
  const unsigned longest_ms = *rc::gen::element(4U, 40U, 300U, 1500U);
  return [longest_ms, seed = *rc::gen::arbitrary<unsigned>()]() mutable {
    return static_cast<int>(1 + ::rand_r(&seed) % longest_ms);
  };
}

std::int64_t active_between(zes_engine_stats_t before, zes_engine_stats_t after) {
  return static_cast<std::int64_t>(after.activeTime - before.activeTime);
}

// Plays rough histories, and calls `check(before, after, handle)` for each interval and handle.
template <typename Check>
void check_every_interval(Check check) {
  check_property([&] {
    Playback{draw_rough_history()}.run(draw_pauses(), [&](const Sweep& before, const Sweep& after) {
      for (std::size_t handle = 0; handle < after.totals.size(); ++handle)
        check(before, after, handle);
    });
  });
}

TEST(Promises, N3FunctionsAddUpToTheTotal) {
  check_every_interval([](const Sweep& before, const Sweep& after, std::size_t handle) {
    std::int64_t sum_us = 0;
    bool any_stuck = false;
    for (std::uint32_t function = 0; function <= history_max_vfs; ++function) {
      const auto from = before.functions[handle][function], to = after.functions[handle][function];
      sum_us += active_between(from, to);
      any_stuck |= from.timestamp == to.timestamp;
    }
    auto excess_us = sum_us - active_between(before.totals[handle], after.totals[handle]);
    // A group's total keeps a stuck function's time on the other engines.
    if (any_stuck && handle >= media_all) excess_us = std::max<std::int64_t>(excess_us, 0);
    RC_ASSERT(std::abs(excess_us) <= std::int64_t{history_max_vfs + 1});
  });
}

TEST(Promises, N4GroupIsTheMeanOfItsEngines) {
  check_property([] {
    Playback{draw_rough_history()}.run(draw_pauses(), [](const Sweep&, const Sweep& after) {
      const auto active = [&](std::size_t handle) { return after.totals.at(handle).activeTime; };
      RC_ASSERT(active(compute_all) == active(2));
      RC_ASSERT(active(media_all) == (active(0) + active(1)) / 2);
      RC_ASSERT(active(all_engines) == (active(0) + active(1) + active(2)) / 3);
    });
  });
}

TEST(Promises, N5NoCounterFallsOrOutrunsTime) {
  check_every_interval([](const Sweep& before, const Sweep& after, std::size_t handle) {
    const auto check = [](zes_engine_stats_t from, zes_engine_stats_t to) {
      RC_ASSERT(to.timestamp >= from.timestamp && to.activeTime >= from.activeTime &&
                to.activeTime - from.activeTime <= to.timestamp - from.timestamp);
    };
    check(before.totals[handle], after.totals[handle]);
    for (std::uint32_t function = 0; function <= history_max_vfs; ++function) {
      check(before.functions[handle][function], after.functions[handle][function]);
    }
  });
}

TEST(Promises, N6IdleFunctionStandsStillAfterOneSecond) {
  int idle_intervals = 0;
  check_property([&] {
    // At the end the PF saturates every engine, which leaves no room to pay the VFs' credit.
    auto history = draw_gentle_history();
    history.phases.push_back({.length_ms = 4000, .percent = {{{100}, {100}, {100}}}});
    Playback playback{history};
    playback.run(draw_pauses(), [&](const Sweep& before, const Sweep& after) {
      for (std::size_t engine = 0; engine < history_engines; ++engine) {
        for (std::uint32_t function = 0; function <= history.vfs; ++function) {
          const auto from = before.functions[engine][function];
          if (from.timestamp < playback.last_work_us()[engine][function] + 1'000'000) continue;
          ++idle_intervals;
          RC_ASSERT(active_between(from, after.functions[engine][function]) == 0);
        }
      }
    });
  });
  EXPECT_GT(idle_intervals, 1000);
}

TEST(Promises, N7AnswersAreNeverOlderThanPromised) {
  check_property([] {
    using std::chrono::microseconds;
    const auto card = std::make_shared<FakeCard>(std::vector<EngineId>(1), 1);
    Device device{card};
    std::optional<Time> read_at;
    std::optional<Time> checked_at;
    const auto longest_us = *rc::gen::element(700, 3000, 150'000);
    for (int call = 0; call < 200; ++call) {
      card->time += microseconds{*rc::gen::resize(100, rc::gen::inRange(0, longest_us))};
      const bool read_due = !read_at || card->time - *read_at >= microseconds{1000};
      const bool check_due = !checked_at || card->time - *checked_at >= microseconds{100'000};
      RC_ASSERT(device.meter().read().has_value());
      RC_ASSERT(std::exchange(card->reads, 0) == int{read_due});
      RC_ASSERT(std::exchange(card->checks, 0) == int{check_due});
      if (read_due) read_at = card->time;
      if (check_due) checked_at = card->time;
    }
  });
}

// Each reader is held to the programmed load, which is stricter than holding them to each other.
TEST(Promises, N8FastAndSlowReadersGetTheProgrammedTime) {
  check_property([] {
    const auto history = draw_gentle_history();
    for (int pause_ms : {1, 1000}) {
      Playback playback{history};
      Sweep last;
      playback.run([&] { return pause_ms; },
                   [&](const Sweep&, const Sweep& after) { last = after; });
      RC_ASSERT(last.discontinuities == 0U);
      for (std::size_t engine = 0; engine < history_engines; ++engine) {
        for (std::uint32_t function = 0; function <= history.vfs; ++function) {
          const auto missing_us =
              playback.busy_us()[engine][function] -
              static_cast<std::int64_t>(last.functions[engine][function].activeTime);
          RC_ASSERT(missing_us >= -1);
          RC_ASSERT(missing_us <= 100'000);
        }
      }
    }
  });
}

}  // namespace
}  // namespace zes::test
