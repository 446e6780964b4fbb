#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include <level_zero/zes_api.h>

#include "support/engine_id.hpp"
#include "support/error.hpp"
#include "support/pci_address.hpp"

// The idioms of the Level Zero ABI, each written once.
namespace zes::icd {

inline bool asks_for_count(std::uint32_t count, const void* array) {
  return count == 0 || array == nullptr;
}

// Count-then-fill: gives the total if asked; else calls `fill(element, index)` for as many of the
// `total` as there is room for, and gives that number.
template <typename Element, typename Fill>
Result<> count_or_fill(std::uint32_t& count, Element* array, std::size_t total, Fill fill) {
  const auto available = static_cast<std::uint32_t>(total);
  if (asks_for_count(count, array)) {
    count = available;
    return {};
  }
  count = std::min(count, available);
  for (std::uint32_t index = 0; index < count; ++index) fill(array[index], index);
  return {};
}

// For a zesDeviceEnum* call: what we do not have is an empty list, not an error.
Result<> none_if_unsupported(Error error, std::uint32_t& count);

// Fills all of `out` with terminated, printable text, cut to fit.
void copy_text(std::span<char> out, std::string_view text);

inline zes_engine_type_flags_t type_flags(EngineClass engine_class) {
  constexpr std::array<zes_engine_type_flags_t, engine_classes.size()> flags{
      ZES_ENGINE_TYPE_FLAG_RENDER | ZES_ENGINE_TYPE_FLAG_3D, ZES_ENGINE_TYPE_FLAG_DMA,
      ZES_ENGINE_TYPE_FLAG_MEDIA, ZES_ENGINE_TYPE_FLAG_MEDIA, ZES_ENGINE_TYPE_FLAG_COMPUTE};
  return flags.at(static_cast<std::size_t>(engine_class));
}

inline zes_pci_address_t to_api(const PciAddress& address) {
  return {address.domain, address.bus, address.device, address.function};
}

inline PciAddress from_api(const zes_pci_address_t& address) {
  return {address.domain, address.bus, address.device, address.function};
}

}  // namespace zes::icd
