#include "zes-top/source/device_link.hpp"

namespace zes::top {

tl::unexpected<Error> DeviceLink::failure(ze_result_t result, zes_shim_topic_t topic,
                                          std::uint32_t index) {
  const auto now = std::chrono::steady_clock::now();
  auto& reason = reasons_[{result, topic, index}];
  if (now >= reason.expiry) {
    reason = {sysman_.why(result, topic, &address_, index), now + refresh_period};
  }
  return fail(reason.error);
}

}  // namespace zes::top
