#include "backend/mock/scheduler.hpp"

#include <numeric>

namespace zes::mock {

Scheduler::Scheduler(const DeviceSpec& device) {
  // What xe's auto-provisioning gives. It stands in for a quantum that is unknown or unlimited.
  constexpr double usual_quantum_ms = 16;
  quanta_ms_.fill(usual_quantum_ms);
  for (const auto& [number, function] : device.functions) {
    if (const auto ms = function.quantum_ms.value_or(0); ms != 0) quanta_ms_.at(number) = ms;
  }
  set_vfs(device.vfs, {});
}

void Scheduler::set_vfs(std::uint32_t vfs, Duration at) {
  const auto sum_ms = std::accumulate(quanta_ms_.begin(), quanta_ms_.begin() + vfs + 1, 0.0L);
  for (std::uint32_t function = 0; function < max_functions; ++function) {
    earlier_ns_.at(function) = entitled_ns(function, at);
    shares_.at(function) = function <= vfs ? quanta_ms_.at(function) / sum_ms : 0;
  }
  since_ = at;
}

long double Scheduler::entitled_ns(std::uint32_t function, Duration at) const {
  const auto length_ns = static_cast<long double>((at - since_).count());
  return earlier_ns_.at(function) + shares_.at(function) * length_ns;
}

}  // namespace zes::mock
