#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "zes-top/model/sample.hpp"
#include "zes-top/source/device_link.hpp"

namespace zes::top {

// The PF and the enabled VFs of one device. Addresses, profiles and owners cost several files each,
// so they are read when the VFs change, and from then on the more rarely, the more functions there
// are.
class FunctionReader {
 public:
  // Without owners. This opens no counter.
  Result<std::vector<FunctionIdentity>> list(DeviceLink& link);

  // For each function of the latest list. Never asking costs nothing.
  std::vector<Profile> profiles(const DeviceLink& link);

  // Gives the reason if an owner may be out of sight.
  std::optional<Error> add_owners(DeviceLink& link, std::vector<FunctionIdentity>& functions);

 private:
  struct Known {
    std::optional<PciAddress> address;
    std::optional<Profile> profile;
    std::chrono::steady_clock::time_point expiry;
  };

  struct KnownOwners {
    std::vector<std::optional<Owner>> by_function;
    std::optional<Error> problem;
    std::chrono::steady_clock::time_point expiry;
  };

  static KnownOwners read_owners(DeviceLink& link, std::uint32_t functions);

  std::vector<Known> known_;
  KnownOwners owners_;
};

}  // namespace zes::top
