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

Rate sum_of(std::span<const Rate> rates) {
  Rate sum;
  for (const auto& rate : rates) sum = {sum.least + rate.least, sum.most + rate.most};
  return sum;
}

Result<RateGauge> RateGauge::start(PerfCounters counters) {
  RateGauge gauge{std::move(counters)};
  return gauge.read().map([&](Reading&& first) {
    gauge.last_ = std::move(first);
    return std::move(gauge);
  });
}

Result<std::vector<Rate>> RateGauge::measure(Clock::duration window) {
  wait_out(last_.after + window);
  auto end = read();
  if (!end) return fail(end.error());
  const auto begin = std::exchange(last_, std::move(*end));
  const std::chrono::duration<double> longest = last_.after - begin.before;
  const std::chrono::duration<double> shortest = last_.before - begin.after;

  std::vector<Rate> rates(begin.ticks.size());
  std::ranges::transform(begin.ticks, last_.ticks, rates.begin(), [&](auto from, auto to) {
    const auto ticks = static_cast<double>(static_cast<std::int64_t>(to - from));
    if (ticks <= 0) return Rate{};
    // Both readings were cut to whole ticks.
    return Rate{(ticks - 1) / longest.count(), (ticks + 1) / shortest.count()};
  });
  return rates;
}

Result<bool> RateGauge::sees_movement() {
  using namespace std::chrono_literals;
  for (const auto window : {20us, 2000us}) {
    auto moves = measure(window).map([](const auto& rates) { return sum_of(rates).moves(); });
    if (moves != false) return moves;
  }
  return false;
}

Result<RateGauge::Reading> RateGauge::read() const {
  Reading reading{.ticks = std::vector<std::uint64_t>(counters_.size())};
  reading.before = Clock::now();
  return counters_.read(reading.ticks).map([&] {
    reading.after = Clock::now();
    return std::move(reading);
  });
}

}  // namespace zes::sysfs
