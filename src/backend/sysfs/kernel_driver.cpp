#include "backend/sysfs/kernel_driver.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "backend/sysfs/i915/i915.hpp"
#include "backend/sysfs/xe/xe.hpp"

namespace zes::sysfs {

std::span<const DriverKind* const> driver_kinds() {
  static constexpr std::array kinds{&xe_kind, &i915_kind};
  return kinds;
}

const DriverKind* find_driver_kind(std::string_view name) {
  const auto kinds = driver_kinds();
  const auto found = std::ranges::find(kinds, name, &DriverKind::name);
  return found == kinds.end() ? nullptr : *found;
}

std::string quantum_files(const DriverKind& kind, const PciAddress& card, std::uint32_t function) {
  const auto folder = function == 0 ? "pf" : fmt::format("vf{}", function);
  return fmt::format("/sys/bus/pci/devices/{}/", card.str()) +
         fmt::format(fmt::runtime(kind.quantum_files), folder);
}

std::string driver_names(std::string_view separator) {
  std::string names;
  for (const auto* kind : driver_kinds()) {
    names.append(names.empty() ? "" : separator).append(kind->name);
  }
  return names;
}

}  // namespace zes::sysfs
