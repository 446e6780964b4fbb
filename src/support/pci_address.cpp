#include "support/pci_address.hpp"

#include <fmt/compile.h>

#include "support/text.hpp"

namespace zes {
namespace {

// Removes and parses the hexadecimal field after the last `separator`, or all that is left.
std::optional<std::uint32_t> take_last_field(std::string_view& text, char separator) {
  const auto at = text.rfind(separator);
  const bool whole = at == std::string_view::npos;
  if (at == 0) return std::nullopt;
  const auto field = parse_number<std::uint32_t>(whole ? text : text.substr(at + 1), 16);
  text = whole ? std::string_view{} : text.substr(0, at);
  return field;
}

}  // namespace

std::optional<PciAddress> PciAddress::parse(std::string_view text) {
  const auto function = take_last_field(text, '.');
  const auto device = take_last_field(text, ':');
  const auto bus = take_last_field(text, ':');
  const auto domain = text.empty() ? 0 : parse_number<std::uint32_t>(text, 16);
  if (!domain || !bus || !device || !function) return std::nullopt;
  if (*bus > 0xff || *device > 0x1f || *function > 7) return std::nullopt;
  return PciAddress{*domain, *bus, *device, *function};
}

std::string PciAddress::str() const {
  return fmt::format(FMT_COMPILE("{:04x}:{:02x}:{:02x}.{:x}"), domain, bus, device, function);
}

}  // namespace zes
