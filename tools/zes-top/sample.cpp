#include "zes-top/sample.hpp"

#include <algorithm>
#include <array>

namespace zes::top {

Share share_between(BusyTime before, BusyTime after) {
  if (after.timestamp_us <= before.timestamp_us) {
    return fail(Cause::unavailable, "no time passed between readings");
  }
  return std::min(1.0, static_cast<double>(after.busy_us - before.busy_us) /
                           static_cast<double>(after.timestamp_us - before.timestamp_us));
}

std::string_view state_name(DeviceState state) {
  constexpr std::array names{"observed", "asleep", "unobserved", "lost"};
  return names.at(static_cast<std::size_t>(state));
}

bool has_value(const Sample& sample) {
  return std::ranges::any_of(sample.devices, [](const DeviceSample& device) {
    return (device.partial && !device.processes->empty()) ||
           std::ranges::any_of(device.busy, [](const Share& share) { return share.has_value(); });
  });
}

}  // namespace zes::top
