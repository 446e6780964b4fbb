#include "backend/mock/load.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace zes::mock {
namespace {

// The integral of a wave between 0 and 1 over the first `part` of a period.
double area_ns(const Load& load, Duration part) {
  const auto period_ns = static_cast<double>(load.period.count());
  const auto part_ns = static_cast<double>(part.count());
  if (load.wave == Wave::square) return std::min(part_ns, period_ns * load.duty_percent / 100);
  const double radians_per_ns = 2 * std::numbers::pi / period_ns;
  return (part_ns - std::sin(part_ns * radians_per_ns) / radians_per_ns) / 2;
}

}  // namespace

double Load::percent_at(Duration at) const {
  if (wave == Wave::steady) return percent;
  const double part = std::chrono::duration<double>{(at - origin) % period} / period;
  if (wave == Wave::square) return part < duty_percent / 100 ? percent : low_percent;
  return std::lerp(low_percent, percent, (1 - std::cos(2 * std::numbers::pi * part)) / 2);
}

long double Load::busy_ns(Duration from, Duration to) const {
  const auto length_ns = static_cast<long double>((to - from).count());
  if (wave == Wave::steady) return length_ns * percent / 100;
  from -= origin;
  to -= origin;
  const auto periods = static_cast<long double>(to / period - from / period);
  const auto wave_ns = periods * area_ns(*this, period) + area_ns(*this, to % period) -
                       area_ns(*this, from % period);
  return (length_ns * low_percent + wave_ns * (percent - low_percent)) / 100;
}

}  // namespace zes::mock
