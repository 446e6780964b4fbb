#include "backend/sysfs/owners/holder_census.hpp"

#include <sys/sysmacros.h>

#include <fmt/core.h>

#include "backend/sysfs/owners/names.hpp"
#include "backend/sysfs/pci_function.hpp"

namespace zes::sysfs {
namespace {

constexpr unsigned drm_major = 226;

bool may_hold_function(const DeviceLink& link) {
  if (link.target == "/dev/vfio/vfio") return false;  // a container of groups
  return link.target == vfio_device_target || link.target.starts_with("/dev/vfio/") ||
         link.target.starts_with("/dev/dri/") || (link.device && major(*link.device) == drm_major);
}

}  // namespace

Result<std::shared_ptr<const Holders>> HolderCensus::at(Time now) {
  if (auto known = latest_.get(); known && now - known->taken < lifetime) return known;
  return take(now).map([&](Holders&& holders) {
    auto fresh = std::make_shared<const Holders>(std::move(holders));
    latest_.set(fresh);
    return fresh;
  });
}

// No DRM descriptor's fdinfo is read, since that would wake its card.
Result<Holders> HolderCensus::take(Time now) const {
  auto found = scan_->find(now, may_hold_function);
  if (!found && found.error().cause != Cause::permission) return fail(found.error());
  if (!found) return Holders{.taken = now, .complete = false};

  Holders holders{
      .taken = now, .complete = found->sees_all, .holdings = std::move(found->holdings)};
  for (const auto& [pid, link] : holders.holdings) {
    if (link.target != vfio_device_target && !link.target.starts_with("/dev/vfio/devices/"))
      continue;
    const auto fdinfo =
        unless_unreadable(scan_->dir().read_text(fmt::format("{}/fdinfo/{}", pid, link.fd)), {});
    if (!fdinfo) return fail(fdinfo.error());
    if (const auto device = parse_vfio_device(*fdinfo)) holders.vfio_devices.emplace(pid, *device);
  }
  return holders;
}

}  // namespace zes::sysfs
