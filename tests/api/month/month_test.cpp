// A simulated month of seeded faults and changes, through the loader on the manual clock.
#include <malloc.h>

#include <array>
#include <random>

#include <zes/shim.h>

#include "api/rig.hpp"

// The sanitizers replace malloc and keep their own count. Without one, this is null.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming,cert-dcl*)
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace zes::test {
namespace {

using std::chrono::microseconds;

double heap_bytes() {
  if (__sanitizer_get_current_allocated_bytes != nullptr) {
    return static_cast<double>(__sanitizer_get_current_allocated_bytes());
  }
  const auto heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd);
}

class Month : public Rig {
 protected:
  static constexpr std::array<const char*, card_engines> names{"rcs0", "bcs0",  "vcs0",
                                                               "vcs1", "vecs0", "ccs0"};
  static constexpr std::uint32_t whole_engine = card_vfs + 1;

  // One function, or the whole engine. The sums leave out the intervals that are dropped.
  struct Counter {
    double percent = 0;
    zes_engine_stats_t last{};
    double programmed_us = 0;
    double reported_us = 0;
  };

  enum class Interval : std::uint8_t { counted, dropped };

  // The standard's distributions differ between libraries; this does not.
  std::uint32_t pick(std::uint32_t least, std::uint32_t most) {
    return least + static_cast<std::uint32_t>(random_() % (most - least + 1));
  }

  void set_random_load(std::uint32_t engine, std::uint32_t function) {
    const double percent = pick(20, 250) / 10.0;
    counters.at(engine).at(function).percent = percent;
    mock.set_load(function, names.at(engine), percent);
  }

  // Lets `time` pass, and books the work that was programmed for it.
  void work(microseconds time, Interval interval) {
    const auto time_us = static_cast<double>(time.count());
    double card_us = 0;
    for (auto& row : counters) {
      for (std::uint32_t function = 0; function <= enabled_; ++function) {
        const double busy_us = time_us * row.at(function).percent / 100;
        card_us += busy_us;
        if (interval == Interval::dropped) continue;
        row.at(function).programmed_us += busy_us;
        row[whole_engine].programmed_us += busy_us;
      }
    }
    programmed_microjoules += 30 * time_us + 120 * card_us / card_engines;
    elapsed += time;
    mock.advance(time);
  }

  void poll(Interval interval) {
    const auto post = [&](Counter& counter, zes_engine_stats_t now) {
      const auto last = std::exchange(counter.last, now);
      const auto gain_us = now.activeTime - last.activeTime;  // huge if it fell
      ASSERT_TRUE(now.timestamp >= last.timestamp && gain_us <= now.timestamp - last.timestamp)
          << "N5, " << elapsed.count() << " us in";
      if (interval == Interval::counted) counter.reported_us += static_cast<double>(gain_us);
    };
    for (std::uint32_t engine = 0; engine < card_engines; ++engine) {
      auto& row = counters.at(engine);
      const auto functions = by_function(engine);
      ASSERT_EQ(functions.size(), enabled_ + 1) << "N2";
      for (std::uint32_t i = 0; i <= enabled_; ++i) post(row.at(i), functions[i]);
      post(row[whole_engine], activity(engines[engine]));
    }
  }

  void pass(microseconds time, Interval interval = Interval::counted) {
    work(time, interval);
    poll(interval);
    if (interval == Interval::dropped) ++dropped_intervals;
  }

  void change_vfs() {
    enabled_ = (enabled_ + pick(1, card_vfs)) % (card_vfs + 1);
    mock.set_vf_count(enabled_);
  }

  void lose_the_card() {
    mock.inject(ZES_MOCK_FAULT_LOST);
    work(pick(1, 30) * 1s, Interval::dropped);
    zes_engine_stats_t stats{};
    EXPECT_EQ(zesEngineGetActivity(engines[ccs0], &stats), ZE_RESULT_ERROR_DEVICE_LOST);
    mock.clear(ZES_MOCK_FAULT_LOST);
  }

  // Tells what must become of the interval up to the next poll.
  Interval disturb() {
    switch (pick(0, 7)) {
      case 0: mock.inject(ZES_MOCK_FAULT_STEP_BACK, pick(1, 10)); return Interval::counted;
      case 1: mock.inject(ZES_MOCK_FAULT_LUMPS, pick(1, 80)); return Interval::counted;
      case 2: mock.clear(ZES_MOCK_FAULT_LUMPS); return Interval::counted;
      // Only the move to the edge is dropped. The wrap itself comes in a counted interval.
      case 3: mock.inject(ZES_MOCK_FAULT_WRAP, 1000); break;
      case 4: mock.inject(ZES_MOCK_FAULT_RESET); break;
      case 5: mock.inject(ZES_MOCK_FAULT_JUMP, pick(5000, 1'000'000)); break;
      case 6: change_vfs(); break;
      default: lose_the_card();
    }
    return Interval::dropped;
  }

  std::uint64_t microjoules() const {
    zes_power_energy_counter_t counter{};
    EXPECT_OK(zesPowerGetEnergyCounter(list(zesDeviceEnumPowerDomains, card).at(0), &counter));
    return counter.energy;
  }

  std::uint64_t discontinuities() const {
    zes_shim_device_t device{.size = sizeof device};
    EXPECT_OK(
        extension<zes_shim_get_device_fn>(driver, "zesShimGetDevice")(&card_address, &device));
    return device.discontinuities;
  }

  // What else a monitor calls, any of which could hold on to memory.
  void read_the_rest() {
    EXPECT_EQ(list(zesDeviceGet, driver), devices);
    EXPECT_EQ(list(zesDeviceEnumEnabledVFExp, card).size(), enabled_);
    EXPECT_EQ(list(zesDeviceProcessesGetState, card).size(), card_processes);
    EXPECT_GT(microjoules(), 0);
    zes_shim_entitlement_t entitlement{.size = sizeof entitlement};
    EXPECT_OK(extension<zes_shim_get_entitlement_fn>(driver, "zesShimGetEntitlement")(
        &card_address, enabled_, ccs0, &entitlement));
  }

  void run_until(microseconds end) {
    while (elapsed < end && !HasFailure()) {
      set_random_load(pick(0, card_engines - 1), pick(0, card_vfs));
      const auto interval = disturb();
      pass(pick(1, 2000) * 1ms, interval);
      pass(pick(1, 50) * 1ms);
      pass(pick(600, 3000) * 1s);
      read_the_rest();
    }
  }

  std::array<std::array<Counter, whole_engine + 1>, card_engines> counters{};
  double programmed_microjoules = 0;
  std::uint64_t dropped_intervals = 0;
  microseconds elapsed{};

 private:
  std::mt19937 random_{2026};  // every run is the same month
  std::uint32_t enabled_ = card_vfs;
};

TEST_F(Month, TotalsMatchTheLoadAndMemoryStaysFlatN3N5N8) {
  for (std::uint32_t engine = 0; engine < card_engines; ++engine) {
    for (std::uint32_t function = 0; function <= card_vfs; ++function) {
      set_random_load(engine, function);
    }
  }
  poll(Interval::dropped);
  const auto first_microjoules = microjoules();
  const auto first_discontinuities = discontinuities();

  run_until(24h * 2);
  const double settled_bytes = heap_bytes();
  run_until(24h * 30);
  // malloc counts its per-thread cache as in use. Leaking the least block at every fault of one
  // kind would take more than this.
  EXPECT_NEAR(heap_bytes(), settled_bytes, 2048);

  for (std::uint32_t engine = 0; engine < card_engines; ++engine) {
    for (std::uint32_t function = 0; function <= whole_engine; ++function) {
      const auto& counter = counters.at(engine).at(function);
      EXPECT_NEAR(counter.reported_us / counter.programmed_us, 1, 1e-4)
          << names.at(engine) << ", function " << function;
    }
  }
  EXPECT_NEAR(static_cast<double>(microjoules() - first_microjoules) / programmed_microjoules, 1,
              1e-9);
  EXPECT_EQ(discontinuities() - first_discontinuities, dropped_intervals);
}

}  // namespace
}  // namespace zes::test
