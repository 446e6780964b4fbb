#include "backend/sysfs/xe/xe_entitlements.hpp"

#include <algorithm>

namespace zes::sysfs {

Result<> XeEntitlements::read(RawCounters& out) {
  if (Clock::now() >= due_) {
    if (auto done = read_kernel(); !done) return done;
  }
  const std::chrono::duration<double> age = Clock::now() - last_.taken;
  for (std::size_t i = 0; i < given_.size(); ++i) {
    const auto ticks =
        last_.ticks[i] + static_cast<std::uint64_t>(age.count() * ticks_per_second_[i]);
    given_[i] = std::max(given_[i], ticks);
  }
  out.functions = last_.functions;
  out.ticks = given_;
  return {};
}

Result<> XeEntitlements::read_kernel() {
  constexpr std::chrono::milliseconds period{100};
  const auto before = last_;
  if (auto done = totals_.read(last_); !done) return done;
  last_.taken = Clock::now();
  due_ = last_.taken + (given_.empty() ? least_rate_window : period);

  given_.resize(last_.ticks.size());
  ticks_per_second_.resize(last_.ticks.size());
  const std::chrono::duration<double> window = last_.taken - before.taken;
  for (std::size_t i = 0; i < before.ticks.size(); ++i) {
    const auto step = static_cast<std::int64_t>(last_.ticks[i] - before.ticks[i]);
    ticks_per_second_[i] = std::max(0.0, static_cast<double>(step)) / window.count();
    if (step < 0) given_[i] = 0;  // a jump, which the layer above passes over
  }
  return {};
}

}  // namespace zes::sysfs
