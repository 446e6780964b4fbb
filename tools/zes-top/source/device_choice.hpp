#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "support/error.hpp"
#include "support/pci_address.hpp"

namespace zes::top {

struct Sysman;

// What -d names: the address of a PF or of one of its VFs, or an index in address order.
using DeviceChoice = std::variant<PciAddress, std::uint32_t>;

std::optional<DeviceChoice> parse_device_choice(std::string_view text);

// The card that `choice` means. `others` are cards that Sysman lacks, which have no index.
Result<PciAddress> resolve_choice(const Sysman& sysman, const DeviceChoice& choice,
                                  std::span<const PciAddress> others = {});

}  // namespace zes::top
