#include "zes-top/screen/history.hpp"

#include <algorithm>

namespace zes::top::screen {
namespace {

template <typename Number>
float plotted(const Result<Number>& value) {
  return value ? static_cast<float>(*value) : unknown_value;
}

float peak_of(const std::vector<Share>& shares) {
  const auto engine = busiest(shares);
  return engine ? plotted(shares[*engine]) : unknown_value;
}

}  // namespace

PastSample::PastSample(const DeviceSample& device, std::chrono::microseconds interval)
    : seconds{std::chrono::duration<float>{interval}.count()},
      peak{peak_of(device.busy)},
      clock_mhz{plotted(main_clock(device.sensors).and_then(actual_mhz))},
      watts{plotted(total_watts(device.sensors))},
      functions_{device.functions.size()},
      engines_{device.busy.size()},
      shares_(functions_ + (1 + functions_) * engines_, unknown_value) {
  classes.fill(unknown_value);
  for (const auto& [engine_class, share] : card_classes(device))
    classes.at(static_cast<std::size_t>(engine_class)) = plotted(share);
  if (const auto all = total_memory(device.sensors)) memory_bytes = plotted(all->value);
  for (const auto& kind : plain_kinds) plain[kind] = plotted(highest_value(device.sensors[kind]));

  const auto fill_row = [&](std::size_t row, const std::vector<Share>& busy) {
    std::ranges::transform(std::span{busy}.first(std::min(busy.size(), engines_)),
                           shares_.data() + functions_ + row * engines_, plotted<double>);
  };
  fill_row(0, device.busy);
  for (std::size_t function = 0; function < functions_; ++function) {
    shares_[function] = peak_of(device.functions[function].busy);
    fill_row(1 + function, device.functions[function].busy);
  }
}

void History::add(const DeviceSample& device, std::chrono::microseconds interval) {
  constexpr std::size_t dropped_at_once = 20;
  if (kept_.size() >= capacity) add_to_sums(moments().front(), -1);
  if (kept_.size() == capacity + dropped_at_once)
    kept_.erase(kept_.begin(), kept_.begin() + dropped_at_once);
  kept_.reserve(capacity + dropped_at_once);
  sums_.resize(std::max(sums_.size(), device.busy.size()));
  for (auto& sums : sums_) sums.resize(std::max(sums.size(), device.functions.size()));
  add_to_sums(kept_.emplace_back(device, interval), 1);
}

// Whole numbers, so that what is taken off again leaves exactly 0.
void History::add_to_sums(const PastSample& moment, std::int64_t sign) {
  for (std::size_t engine = 0; engine < sums_.size(); ++engine) {
    for (std::size_t function = 0; auto& sum : sums_[engine]) {
      const float share = moment.share(function++, engine);
      if (share > 0) sum += sign * (static_cast<std::int64_t>(share * 1e6F) + 1);
    }
  }
}

std::span<const std::int64_t> History::sums_of(std::size_t engine) const {
  return engine < sums_.size() ? sums_[engine] : std::span<const std::int64_t>{};
}

double History::seconds_of(std::size_t samples) const {
  const auto known = moments(samples);
  if (known.empty()) return 0;
  double seconds = static_cast<double>(samples - known.size()) * known.back().seconds;
  for (const auto& moment : known) seconds += moment.seconds;
  return seconds;
}

bool History::is_idle(std::uint32_t function) const {
  const auto known = moments();
  float seconds = 0;
  for (auto moment = known.rbegin(); moment != known.rend() && seconds < 60; ++moment) {
    if (moment->function_peak(function) > 0) return false;
    seconds += moment->seconds;
  }
  return !known.empty() && known.back().function_peak(function) == 0;
}

ClassShares card_classes(const DeviceSample& device) {
  return device.partial ? device.partial->busy : by_class(device.identity.engines, device.busy);
}

}  // namespace zes::top::screen
