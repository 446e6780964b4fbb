#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <vector>

#include "device/device.hpp"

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

  Result<Device*> find(const PciAddress& address);

 private:
  // Gives the backend's reason for finding nothing, if any.
  Result<std::optional<Error>> scan();
  Device* find_known(const PciAddress& address);

  std::unique_ptr<Backend> backend_;
  std::mutex scan_mutex_;
  std::deque<Device> all_;  // never shrinks: handles stay valid
  std::shared_mutex listed_mutex_;
  std::map<PciAddress, Device*> listed_;
};

}  // namespace zes
