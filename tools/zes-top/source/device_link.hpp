#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>

#include "support/card.hpp"
#include "support/clock.hpp"
#include "zes-top/source/sysman.hpp"

namespace zes::top {

// How long what seldom changes is kept: profiles, VF addresses and the reasons for missing values.
inline constexpr std::chrono::milliseconds refresh_period{8000};
// The same for what the card or its kernel lacks.
inline constexpr std::chrono::milliseconds absence_period{60'000};

std::optional<std::uint32_t> tile_of(const auto& properties) {
  return properties.onSubdevice != 0 ? std::optional{properties.subdeviceId} : std::nullopt;
}

inline PciLink to_link(const zes_pci_speed_t& speed) {
  return {static_cast<std::uint32_t>(std::max(0, speed.gen)),
          static_cast<std::uint32_t>(std::max(0, speed.width))};
}

// What the readers of one device share: the way to it, and why its calls fail.
class DeviceLink {
 public:
  // `sysman` must outlive the link.
  DeviceLink(const Sysman& sysman, zes_device_handle_t handle, const zes_pci_address_t& address)
      : sysman_{sysman}, handle_{handle}, address_{address} {}

  const Sysman& sysman() const { return sysman_; }
  const zes_dditable_t& api() const { return sysman_.api; }
  zes_device_handle_t handle() const { return handle_; }
  const zes_pci_address_t* address() const { return &address_; }

  // As Sysman::why. To explain, the driver tries the call again, so the answer is kept.
  tl::unexpected<Error> failure(ze_result_t result, zes_shim_topic_t topic,
                                std::uint32_t index = 0) {
    const auto now = Clock::now();
    auto& reason = reasons_[{result, topic, index}];
    if (now >= reason.expiry) {
      const bool is_lacking = result == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
      reason = {sysman_.why(result, topic, &address_, index),
                now + (is_lacking ? absence_period : refresh_period)};
    }
    return fail(reason.error);
  }

  void forget_reasons() { reasons_.clear(); }

 private:
  struct Reason {
    Error error;
    Time expiry;
  };

  const Sysman& sysman_;
  zes_device_handle_t handle_;
  zes_pci_address_t address_;
  std::map<std::tuple<ze_result_t, zes_shim_topic_t, std::uint32_t>, Reason> reasons_;
};

}  // namespace zes::top
