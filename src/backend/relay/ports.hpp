#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backend/stream/feed.hpp"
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

// The relay on a port, with its VF under the address that this machine sees. A card that has none
// here keeps the host's, in the next free PCI domain if this machine has another device there.
std::unique_ptr<stream::Feed> make_port_feed(const sysfs::Dir& root, const Port& port);

using Feeds = std::vector<std::unique_ptr<stream::Feed>>;
Feeds make_port_feeds(const sysfs::Dir& root, const std::vector<Port>& ports);

}  // namespace zes::relay
