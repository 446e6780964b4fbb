#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backend/stream/feed.hpp"
#include "backend/sysfs/dir.hpp"
#include "support/latest.hpp"
#include "support/pci_address.hpp"

// What a guest has of its host's relay.
namespace zes::relay {

// Where zes-shim-guest.service republishes the ports, under the root.
inline constexpr const char* service_file = "run/zes-shim-guest/relay.jsonl";

// The virtio-serial port org.zes-shim.N.
struct Port {
  std::uint32_t number = 0;
  std::string node;  // under the root
  // This machine's VFs by address, from the Nth on. Most ports carry the first alone.
  std::vector<PciAddress> vfs;
};

// By number. A machine without virtio-serial pays one failed lookup.
std::vector<Port> find_ports(const sysfs::Dir& root);

enum class GuestService : std::uint8_t { ignored, preferred };

// The relay on a port, with its VFs under the addresses that this machine sees. A card that has
// none here keeps the host's, in the next free PCI domain if this machine has another device there.
//
// A port has one reader. While a `preferred` service publishes, the feed leaves the port to it, and
// gives all that it has.
std::unique_ptr<stream::Feed> make_port_feed(const sysfs::Dir& root,
                                             std::shared_ptr<const Latest<Port>> port,
                                             GuestService service);

}  // namespace zes::relay
