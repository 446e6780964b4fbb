#include "device/identity.hpp"

namespace zes {

Uuid uuid_of(const CardInfo& card, std::optional<std::uint32_t> tile) {
  const auto low = [](std::uint32_t value) { return static_cast<std::uint8_t>(value); };
  const auto high = [](std::uint32_t value) { return static_cast<std::uint8_t>(value >> 8U); };
  const auto& at = card.address;
  Uuid uuid{low(card.vendor_id), high(card.vendor_id), low(card.device_id), high(card.device_id),
            low(card.revision),  high(card.revision),  low(at.domain),      high(at.domain),
            low(at.bus),         low(at.device),       low(at.function)};
  uuid.back() = tile ? low(*tile + 1) : 0;
  return uuid;
}

std::uint32_t subdevice_count(const CardInfo& card) { return card.tiles > 1 ? card.tiles : 0; }

std::optional<std::int64_t> bytes_per_second(PciLink link) {
  // Transfers per second of each generation, less its line coding.
  constexpr std::array lane_bits_per_second{2.5e9 * 8 / 10,   5e9 * 8 / 10,     8e9 * 128 / 130,
                                            16e9 * 128 / 130, 32e9 * 128 / 130, 64e9 * 242 / 256};
  if (link.width == 0 || link.generation == 0 || link.generation > lane_bits_per_second.size()) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(lane_bits_per_second[link.generation - 1] / 8 * link.width);
}

}  // namespace zes
