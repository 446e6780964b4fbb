#pragma once

#include <memory>

#include "backend/relay/ports.hpp"
#include "backend/stream/feed.hpp"

namespace zes::relay {

// The relay on a port, with its VF under the address that this machine sees. A card that has none
// here keeps the host's, in the next free PCI domain if this machine has another device there.
std::unique_ptr<stream::Feed> make_port_feed(const sysfs::Dir& root, const Port& port);

}  // namespace zes::relay
