#include "backend/sysfs/perf/rate_gauge.hpp"

#include <algorithm>
#include <thread>
#include <utility>

namespace zes::sysfs {
namespace {

// A sleep can end a scheduler's slice late, which is too much for a short wait.
void wait_out(Time end) {
  constexpr std::chrono::microseconds longest_spin{100};
  if (end - Clock::now() > longest_spin) std::this_thread::sleep_until(end);
  while (Clock::now() < end) {
  }
}

}  // namespace

Result<std::vector<Rate>> RateGauge::measure() {
  std::vector<std::uint64_t> first(counters_.size());
  std::vector<std::uint64_t> last(counters_.size());
  const auto before_first = Clock::now();
  if (auto done = counters_.read(first); !done) return fail(done.error());
  const auto after_first = Clock::now();
  wait_out(after_first + std::exchange(window_, 4 * window_));
  const auto before_last = Clock::now();
  if (auto done = counters_.read(last); !done) return fail(done.error());
  const std::chrono::duration<double> longest = Clock::now() - before_first;
  const std::chrono::duration<double> shortest = before_last - after_first;

  std::vector<Rate> rates(first.size());
  std::ranges::transform(first, last, rates.begin(), [&](std::uint64_t from, std::uint64_t to) {
    const auto ticks = static_cast<double>(static_cast<std::int64_t>(to - from));
    if (ticks <= 0) return Rate{};
    // Both readings were cut to whole ticks.
    return Rate{(ticks - 1) / longest.count(), (ticks + 1) / shortest.count()};
  });
  return rates;
}

}  // namespace zes::sysfs
