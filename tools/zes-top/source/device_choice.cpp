#include "zes-top/source/device_choice.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "support/text.hpp"
#include "zes-top/source/device_reader.hpp"

namespace zes::top {
namespace {

bool has_function(const Sysman& sysman, const SysmanDevice& device, const PciAddress& address) {
  if (device.address() == address) return true;
  const auto functions = DeviceReader{sysman, device}.functions();
  return functions &&
         std::ranges::any_of(*functions, [&](const auto& vf) { return vf.address == address; });
}

}  // namespace

std::optional<DeviceChoice> parse_device_choice(std::string_view text) {
  if (const auto address = PciAddress::parse(text)) return *address;
  if (const auto index = parse_number<std::uint32_t>(text)) return *index;
  return std::nullopt;
}

Result<PciAddress> resolve_choice(const Sysman& sysman, const DeviceChoice& choice,
                                  std::span<const PciAddress> others) {
  const auto* wanted = std::get_if<PciAddress>(&choice);
  std::string known;
  const auto offer = [&](const std::string& card) {
    known += (known.empty() ? "choose from " : ", ") + card;
  };
  for (std::uint32_t index = 0; const auto& device : sysman.devices()) {
    if (wanted ? has_function(sysman, device, *wanted) : choice == DeviceChoice{index}) {
      return device.address();
    }
    offer(fmt::format("{} ({})", index++, device.address().str()));
  }
  for (const auto& address : others) {
    if (choice == DeviceChoice{address}) return address;
    offer(address.str());
  }
  return fail(Cause::unavailable,
              wanted ? fmt::format("no GPU or VF at {}", wanted->str())
                     : fmt::format("no GPU with index {}", std::get<std::uint32_t>(choice)),
              known);
}

}  // namespace zes::top
