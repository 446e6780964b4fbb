#include "zes-top/device_choice.hpp"

#include "support/text.hpp"

namespace zes::top {

std::optional<DeviceChoice> parse_device_choice(std::string_view text) {
  if (const auto address = PciAddress::parse(text)) return *address;
  if (const auto index = parse_number<std::uint32_t>(text)) return *index;
  return std::nullopt;
}

}  // namespace zes::top
