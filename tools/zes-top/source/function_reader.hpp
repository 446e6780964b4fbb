#pragma once

#include <optional>
#include <vector>

#include "snapshot/snapshot.hpp"
#include "zes-top/source/device_link.hpp"

namespace zes::top {

// How much a card's profiles matter at the moment.
enum class ProfileNeed : std::uint8_t {
  none,   // the card is calm, and out of view
  shown,  // it is calm
  waits,  // they tell who waits for whom
};

// The PF and the enabled VFs of one device. Addresses and profiles cost several files each,
// so they are read when the VFs change. Profiles are read again, the more rarely the more functions
// there are and the less they matter.
class FunctionReader {
 public:
  // With their addresses alone. This opens no counter.
  Result<std::vector<FunctionState>> list(DeviceLink& link);

  // These complete the latest list. Never asking costs nothing.
  static void add_owners(DeviceLink& link, std::vector<FunctionState>& functions);
  void add_holders(DeviceLink& link, std::vector<FunctionState>& functions);
  void add_profiles(const DeviceLink& link, std::vector<FunctionState>& functions,
                    ProfileNeed need);

 private:
  struct Known {
    std::optional<PciAddress> address;
    std::optional<FunctionState> profile;  // its schedule and quota
    Time since;                            // of that
  };

  std::vector<Known> known_;
  std::uint32_t holder_room_ = 2;
};

}  // namespace zes::top
