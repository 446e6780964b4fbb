#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/sysfs/dir.hpp"
#include "support/pci_address.hpp"

// What a guest has of its host's relay.
namespace zes::relay {

// Where zes-shim-guest.service republishes the ports, under the root.
inline constexpr const char* service_folder = "run/zes-shim-guest";
inline constexpr const char* service_file = "run/zes-shim-guest/relay.jsonl";

// The virtio-serial port org.zes-shim.N.
struct Port {
  std::uint32_t number = 0;
  std::string node;              // under the root
  std::optional<PciAddress> vf;  // this machine's Nth, by address
};

// By number. A machine without virtio-serial pays one failed lookup.
std::vector<Port> find_ports(const sysfs::Dir& root);

}  // namespace zes::relay
