#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "zes-top/device_link.hpp"
#include "zes-top/sample.hpp"

namespace zes::top {

// The PF and the enabled VFs of one device. Addresses and profiles cost several files each, so
// they are read when the VFs change, and from then on in turns over the refresh period.
class FunctionReader {
 public:
  // Without owners. This opens no counter.
  Result<std::vector<FunctionIdentity>> list(DeviceLink& link);

  // For each function of the latest list. Never asking costs nothing.
  std::vector<Profile> profiles(const DeviceLink& link);

 private:
  struct Known {
    std::optional<PciAddress> address;
    std::optional<Profile> profile;
    std::chrono::steady_clock::time_point expiry;
  };

  std::vector<Known> known_;
};

// Gives the reason if an owner may be out of sight.
std::optional<Error> add_owners(DeviceLink& link, std::vector<FunctionIdentity>& functions);

}  // namespace zes::top
