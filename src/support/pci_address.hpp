#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace zes {

inline constexpr std::uint16_t intel_vendor_id = 0x8086;

struct PciAddress {
  std::uint32_t domain = 0;
  std::uint32_t bus = 0;
  std::uint32_t device = 0;
  std::uint32_t function = 0;

  // Takes "0000:03:00.0" or "03:00.0", in either case.
  static std::optional<PciAddress> parse(std::string_view text);

  // As the kernel writes it: "0000:03:00.0".
  std::string str() const;

  auto operator<=>(const PciAddress&) const = default;
};

}  // namespace zes
