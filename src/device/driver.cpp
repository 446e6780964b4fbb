#include "device/driver.hpp"

#include <map>

#include <fmt/core.h>

#include "support/log.hpp"

namespace zes {

Result<std::vector<Device*>> Driver::devices() {
  return scan().map([&](const auto& /*absence*/) {
    std::map<PciAddress, Device*> newest;
    listed_.for_each([&](Device* device) { newest.try_emplace(device->info().address, device); });
    std::vector<Device*> devices;
    devices.reserve(newest.size());
    for (const auto& [address, device] : newest) devices.push_back(device);
    return devices;
  });
}

Result<> Driver::check_any_device() {
  return scan().and_then([&](std::optional<Error>&& absence) -> Result<> {
    if (!listed_.empty()) return {};
    return fail(std::move(absence).value_or(Error{Cause::unsupported, "no GPU found"}));
  });
}

Result<Device*> Driver::find(const PciAddress& address) {
  if (auto* device = find_known(address)) return device;
  return scan().and_then([&](const auto& /*absence*/) -> Result<Device*> {
    if (auto* device = find_known(address)) return device;
    return fail(Cause::invalid, fmt::format("there is no GPU at {}", address.str()));
  });
}

Result<std::optional<Error>> Driver::scan() {
  const std::scoped_lock scanning{scan_mutex_};
  auto found = backend_->scan();
  if (!found) return fail(std::move(found.error()));
  if (found->absence) log::info(describe(*found->absence));

  for (auto& card : found->cards) {
    auto& device = device_for(std::move(card));
    if (find_known(device.info().address) != &device) listed_.add(&device);
  }
  return std::move(found->absence);
}

// A card that comes back keeps its device, whose lock makes the calls on it take turns.
Device& Driver::device_for(std::shared_ptr<Card> card) {
  for (auto& device : all_) {
    if (&device.card() == card.get()) return device;
  }
  return all_.emplace_back(std::move(card));
}

Device* Driver::find_known(const PciAddress& address) const {
  const auto* found = listed_.find([&](Device* known) { return known->info().address == address; });
  return found != nullptr ? *found : nullptr;
}

}  // namespace zes
