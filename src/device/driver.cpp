#include "device/driver.hpp"

#include <fmt/core.h>

#include "support/log.hpp"

namespace zes {

Result<std::vector<Device*>> Driver::devices() {
  return scan().map([&](const auto& /*absence*/) {
    const std::shared_lock lock{listed_mutex_};
    std::vector<Device*> devices;
    devices.reserve(listed_.size());
    for (const auto& [address, device] : listed_) devices.push_back(device);
    return devices;
  });
}

Result<> Driver::check_any_device() {
  return scan().and_then([&](std::optional<Error>&& absence) -> Result<> {
    const std::shared_lock lock{listed_mutex_};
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
  const std::lock_guard scanning{scan_mutex_};
  auto found = backend_->scan();
  if (!found) return fail(std::move(found.error()));
  if (found->absence) log::info(describe(*found->absence));

  for (auto& card : found->cards) {
    const auto address = card->info().address;
    const auto* known = find_known(address);
    if (known != nullptr && &known->card() == card.get()) continue;
    auto& device = all_.emplace_back(std::move(card));
    const std::lock_guard lock{listed_mutex_};
    listed_[address] = &device;
  }
  return std::move(found->absence);
}

Device* Driver::find_known(const PciAddress& address) {
  const std::shared_lock lock{listed_mutex_};
  const auto listed = listed_.find(address);
  return listed == listed_.end() ? nullptr : listed->second;
}

}  // namespace zes
