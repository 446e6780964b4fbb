#include "backend/mock/mock_entitlements.hpp"

#include <numeric>

namespace zes::mock {

void MockEntitlements::set_vfs(std::uint32_t vfs, Duration at) {
  const std::chrono::duration<long double, std::nano> round =
      std::accumulate(quanta_.begin(), quanta_.begin() + vfs + 1, Duration{});
  for (std::uint32_t function = 0; function < max_functions; ++function) {
    earlier_ns_.at(function) = entitled_ns(function, at);
    shares_.at(function) = function <= vfs ? quanta_.at(function) / round : 0;
  }
  vfs_ = vfs;
  since_ = at;
}

void MockEntitlements::set_quantum(std::uint32_t function, Duration quantum, Duration at) {
  quanta_.at(function) = quantum;
  set_vfs(vfs_, at);
}

long double MockEntitlements::entitled_ns(std::uint32_t function, Duration at) const {
  const auto length_ns = static_cast<long double>((at - since_).count());
  return earlier_ns_.at(function) + shares_.at(function) * length_ns;
}

}  // namespace zes::mock
