#include "backend/mock/firmware.hpp"

#include <cmath>

namespace zes::mock {
namespace {

// Each reset starts this far below the one before: more than the longest run can add, so that
// every reader sees the counter fall.
constexpr auto reset_drop_ticks =
    static_cast<std::uint64_t>(Firmware::ticks_per_second) * 2 * longest_run.count();

}  // namespace

std::uint64_t Firmware::to_ticks(long double ns) {
  constexpr long double ticks_per_ns = ticks_per_second / 1e9L;
  if (ns <= 0) return 0;
  return static_cast<std::uint64_t>(std::llround(ns * ticks_per_ns));
}

void Firmware::update(const Workload& workload, Duration now) {
  now = latest_update(now);
  if (now <= updated_) return;
  updated_ = now;
  for (std::size_t engine = 0; engine < counters_.size() / slots; ++engine) {
    const auto row = std::span{counters_}.subspan(engine * slots, slots);
    row[whole_device].worked = 0;
    for (std::uint32_t function = 0; function < max_functions; ++function) {
      row[function].worked = to_ticks(workload.busy_ns(engine, function, now));
      row[whole_device].worked += row[function].worked;
    }
  }
}

Duration Firmware::latest_update(Duration now) const {
  return lump_ == Duration{} ? now : now - (now - first_lump_) % lump_;
}

void Firmware::inject(const InjectFault& fault, Duration now) {
  if (fault.fault == Fault::lumps) {
    lump_ = fault.size;
    first_lump_ = now;
  }
  if (fault.fault == Fault::reset) origin_ -= reset_drop_ticks;
  const auto size = to_ticks(static_cast<long double>(fault.size.count()));
  for (auto& counter : counters_) {
    switch (fault.fault) {
      case Fault::step_back: counter.error -= size; break;
      case Fault::jump: counter.error += size; break;
      case Fault::reset: counter.error = origin_ - counter.worked; break;
      case Fault::wrap: counter.error -= counter.value() + size; break;
      default: return;
    }
  }
}

void Firmware::clear(Fault fault) {
  if (fault == Fault::lumps) lump_ = {};
}

void Firmware::read(std::uint32_t functions, std::vector<std::uint64_t>& ticks) const {
  ticks.clear();
  for (std::size_t row = 0; row < counters_.size(); row += slots) {
    for (std::uint32_t function = 0; function < functions; ++function) {
      ticks.push_back(counters_[row + (functions == 1 ? whole_device : function)].value());
    }
  }
}

}  // namespace zes::mock
