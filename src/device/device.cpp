#include "device/device.hpp"

#include <fmt/core.h>

#include "device/pci_names.hpp"
#include "support/text.hpp"

namespace zes {

const std::string& Device::name() {
  std::call_once(name_once_, [&] {
    name_ = printable(info().name.empty() ? device_name(info().vendor_id, info().device_id)
                                          : info().name);
  });
  return name_;
}

Result<const EngineSet*> Device::find_engines() {
  const std::scoped_lock lock{engines_mutex_};
  if (!engines_) {
    auto ids = binding_.engines();
    if (!ids) return fail(std::move(ids.error()));
    engines_.emplace(binding_, meter_, std::move(*ids));
    engines_found_ = true;
  }
  return &*engines_;
}

Result<EngineId> Device::engine_id(std::uint32_t physical_index) {
  return engines().and_then([&](const EngineSet* found) -> Result<EngineId> {
    if (physical_index < found->ids().size()) return found->ids()[physical_index];
    return fail(Cause::invalid, fmt::format("there is no physical engine {}", physical_index));
  });
}

const DeviceFunction& Device::vf(std::uint32_t number) {
  const auto matches = [&](const DeviceFunction& vf) { return vf.function.number() == number; };
  return vfs_.find_or_add(matches, [&] { return DeviceFunction{this, {binding_, number}}; });
}

}  // namespace zes
