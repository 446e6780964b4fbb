#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "backend/backend.hpp"

namespace zes {

using Uuid = std::array<std::uint8_t, 16>;

// Laid out as Intel's driver does it, so that a program can match our devices with its own.
Uuid uuid_of(const CardInfo& card, std::optional<std::uint32_t> tile = std::nullopt);

// A card with one tile has none.
std::uint32_t subdevice_count(const CardInfo& card);

// In one direction, over all lanes.
std::optional<std::int64_t> bytes_per_second(PciLink link);

}  // namespace zes
