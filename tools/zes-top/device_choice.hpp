#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "support/pci_address.hpp"

namespace zes::top {

// What -d names: the address of a PF or of one of its VFs, or an index in address order.
using DeviceChoice = std::variant<PciAddress, std::uint32_t>;

std::optional<DeviceChoice> parse_device_choice(std::string_view text);

}  // namespace zes::top
