#include "backend/sysfs/sysfs_card.hpp"

#include <fmt/core.h>

#include "support/log.hpp"

namespace zes::sysfs {

bool SysfsCard::is_present() const {
  if (pci_.driver() != info_.driver) return false;
  // Hot plug can put another model at the same address.
  const auto device_id = pci_.dir().read_number<std::uint16_t>("device");
  return !device_id || info_.device_id == 0 || *device_id == info_.device_id;
}

Result<std::vector<EngineId>> SysfsCard::engines() {
  auto found = driver_->engines();
  if (!found) return fail(unless_unbound(found.error()));
  return found;
}

// Reads cannot be trusted to show an unbind: on older kernels they go on, with frozen values.
Result<std::uint32_t> SysfsCard::check_binding() {
  checked_in_ = uevents_->epoch(now());
  const auto binding = current_binding();
  if (binding != binding_) {
    binding_ = binding;
    clients_.forget_nodes();
    owners_.check_again();
    start_epoch();
    log::info(binding.driver_inode ? fmt::format("{}: bound to {}, with {} VFs",
                                                 info_.address.str(), info_.driver, binding.vfs)
                                   : unbound().reason);
  }
  if (!binding_.driver_inode) return fail(unbound());
  return binding_.vfs;
}

bool SysfsCard::binding_stands() { return is_same_epoch(uevents_->epoch(now()), checked_in_); }

SysfsCard::Binding SysfsCard::current_binding() const {
  // First, since it waits until the driver has finished with any change.
  const auto vfs = pci_.enabled_vfs(pci_files_);
  const auto inode = pci_.dir().inode("driver");
  if (!inode || (inode != binding_.driver_inode && !is_present())) return {};
  return {inode, vfs, vfs > 0 ? pci_.vf_generation() : std::nullopt};
}

Result<> SysfsCard::check_vf_counters() {
  if (binding_.vfs == 0) return {};
  auto checked = driver_->check_vf_counters();
  if (!checked) return fail(unless_unbound(checked.error()));
  return {};
}

[[gnu::hot]] Result<> SysfsCard::read(RawCounters& out) {
  if (auto done = driver_->read(binding_.vfs, out); !done) {
    log::debug(describe(done.error()));
    start_epoch();  // the next call opens the counters anew
    return fail(unless_unbound(done.error()));
  }
  out.stamp = CycleStamp::now();
  out.taken = now();
  out.epoch = epoch_;
  return {};
}

Result<> SysfsCard::read_entitled(RawCounters& out) {
  if (auto done = driver_->read_entitled(binding_.vfs, out); !done) {
    log::debug(describe(done.error()));
    ++entitled_epoch_;
    return fail(unless_unbound(done.error()));
  }
  out.taken = now();
  out.epoch = entitled_epoch_;
  return {};
}

Result<std::vector<RawClient>> SysfsCard::clients() {
  auto found = clients_.read(binding_.vfs, info_.integrated, now());
  if (!found) return fail(unless_unbound(found.error()));
  return found;
}

std::string_view SysfsCard::source(Quantity quantity) {
  switch (quantity) {
    case Quantity::activity: return driver_->activity_source();
    case Quantity::processes: return "fdinfo";
    case Quantity::profile:
    case Quantity::clock: return "sysfs";
    case Quantity::memory: return "drm-query";
    case Quantity::energy: return info_.integrated ? "rapl-pmu" : "hwmon";
    case Quantity::plain_sensor: return "hwmon";
    case Quantity::owner: break;
  }
  return "procfs";
}

Result<FunctionInfo> SysfsCard::function_info(std::uint32_t function) {
  const auto address = function == 0 ? info_.address : pci_.vf_address(function);
  if (!address) return fail(unless_unbound(address.error()));
  const auto quota = driver_->vram_quota_bytes(function);
  if (!quota) return fail(quota.error());
  return FunctionInfo{.address = *address, .vram_quota_bytes = *quota};
}

Result<std::optional<Owner>> SysfsCard::owner(std::uint32_t function) {
  if (function == 0) return std::nullopt;
  auto found = owners_.find(function, now(), checked_in_);
  if (!found) return fail(unless_unbound(found.error()));
  return found;
}

Result<std::vector<Holder>> SysfsCard::holders(std::uint32_t function) {
  if (function == 0) return {};
  return owners_.holders(function, now(), checked_in_).map_error([&](const Error& error) {
    return unless_unbound(error);
  });
}

Result<MemoryUse> SysfsCard::memory_use(std::uint32_t function) {
  return driver_->memory_use(function);
}

void SysfsCard::start_epoch() {
  driver_->close_counters();
  ++epoch_;
  ++entitled_epoch_;
}

Error SysfsCard::unbound() const {
  return {Cause::lost,
          fmt::format("{} was removed or unbound from {}", info_.address.str(), info_.driver),
          "bind the driver again"};
}

// An unbind since the last check takes files away, which must not pass for a missing feature.
Error SysfsCard::unless_unbound(Error error) {
  if (pci_.driver() != info_.driver) error = unbound();
  if (error.cause == Cause::lost) changes_.fetch_add(1, std::memory_order_relaxed);
  return error;
}

}  // namespace zes::sysfs
