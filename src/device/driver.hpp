#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "device/device.hpp"
#include "support/growing_list.hpp"

namespace zes {

// What the driver handle stands for: a backend and every device that it has ever found.
class Driver {
 public:
  explicit Driver(std::unique_ptr<Backend> backend) : backend_{std::move(backend)} {}

  Backend& backend() { return *backend_; }

  // Looks for new cards, and lists all by address. A lost device stays listed, so that it can be
  // shown as lost, until another card takes its address.
  Result<std::vector<Device*>> devices();

  // Fails with the reason if there is no device.
  Result<> check_any_device();

  // Takes no lock for a device that is listed.
  Result<Device*> find(const PciAddress& address);

 private:
  // Gives the backend's reason for finding nothing, if any.
  Result<std::optional<Error>> scan();
  Device& device_for(std::shared_ptr<Card> card);
  Device* find_known(const PciAddress& address) const;

  std::unique_ptr<Backend> backend_;
  std::mutex scan_mutex_;
  std::deque<Device> all_;       // never shrinks: handles stay valid
  GrowingList<Device*> listed_;  // the newest at an address hides the others
};

}  // namespace zes
