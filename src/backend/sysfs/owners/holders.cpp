#include "backend/sysfs/owners/holders.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backend/sysfs/pci_function.hpp"

namespace zes::sysfs {
namespace {

Result<std::optional<DeviceNode>> read_vfio_group(const Dir& root, const Dir& vf) {
  const auto number = vf.link_name("iommu_group");
  if (!number) return std::nullopt;
  const auto groups = root / "sys/class/vfio";
  const auto name = groups.has("noiommu-" + *number) ? "noiommu-" + *number : *number;
  return read_device_node(groups / name, "/dev/vfio/" + name).map([](DeviceNode node) {
    return std::optional{std::move(node)};
  });
}

std::optional<Evidence> evidence_of(const VfNodes& nodes, const OpenDevice& open,
                                    const Holders& holders) {
  const auto& link = open.link;
  const auto node =
      std::ranges::find_if(nodes.own, [&](const DeviceNode& each) { return each.is_behind(link); });
  if (node != nodes.own.end()) {
    if (node->device && !link.device) return Evidence::by_name;
    return node->path.starts_with("/dev/dri/card") ? Evidence::shared : Evidence::exact;
  }
  // A process whose devices are known holds those, and not the rest of their groups.
  if (nodes.group && nodes.group->is_behind(link) && !holders.vfio_devices.contains(open.pid)) {
    return Evidence::shared;
  }
  return std::nullopt;
}

}  // namespace

std::optional<PciAddress> parse_vfio_device(std::string_view fdinfo) {
  return PciAddress::parse(after_last(value_after(fdinfo, "vfio-device-syspath:"), '/'));
}

Result<std::shared_ptr<const Holders>> HolderCache::at(Time now) {
  if (auto known = latest_.get()) {
    const auto age = now - known->taken;
    if (known->source->sight.is_watched ? age < watched_lifetime && scan_->at(now) == known->source
                                        : age < lifetime) {
      return known;
    }
  }
  return take(now).map([&](Holders&& holders) {
    auto fresh = std::make_shared<const Holders>(std::move(holders));
    latest_.set(fresh);
    return fresh;
  });
}

// No DRM descriptor's fdinfo is read, since that would wake its card.
Result<Holders> HolderCache::take(Time now) const {
  const auto source = scan_->at(now);
  if (!source && source.error().cause != Cause::permission) return fail(source.error());
  auto found = source.and_then(
      [&](const auto& /*all*/) { return scan_->find(now, &DeviceLink::may_be_of_gpu); });
  if (!found && found.error().cause != Cause::permission) return fail(found.error());
  if (!found)
    return Holders{.taken = now, .complete = false, .source = std::make_shared<OpenDevices>()};

  Holders holders{.taken = now,
                  .complete = found->sight.sees_all,
                  .has_all_pids = !is_of_inner_pid_namespace(scan_->dir()),
                  .devices = std::move(found->devices),
                  .source = *source};
  for (const auto& [pid, link] : holders.devices) {
    if (link.target != vfio_device_target && !link.target.starts_with("/dev/vfio/devices/"))
      continue;
    const auto fdinfo =
        unless_unreadable(scan_->dir().read_text(fmt::format("{}/fdinfo/{}", pid, link.fd)), {});
    if (!fdinfo) return fail(fdinfo.error());
    if (const auto device = parse_vfio_device(*fdinfo))
      holders.vfio_devices.emplace(pid, std::pair{*device, link});
  }
  return holders;
}

Result<VfNodes> VfNodes::read(const Dir& root, const Dir& vf, PciAddress address) {
  const bool is_vfio = is_vfio_driver(vf.link_name("driver").value_or(""));
  auto own = unless_unreadable(is_vfio ? list_vfio_nodes(vf) : list_drm_nodes(vf), {});
  if (!own) return fail(own.error());
  auto group = is_vfio ? read_vfio_group(root, vf) : std::optional<DeviceNode>{};
  if (!group) return fail(group.error());
  return VfNodes{address, is_vfio, std::move(*group), std::move(*own)};
}

std::map<std::uint32_t, Hold> VfNodes::holds(const Holders& holders) const {
  std::map<std::uint32_t, Hold> best;
  for (const auto& open : holders.devices) {
    const auto evidence = evidence_of(*this, open, holders);
    if (evidence && *evidence >= best[open.pid].evidence) best[open.pid] = {*evidence, open.link};
  }
  for (const auto& [pid, device] : holders.vfio_devices) {
    if (is_vfio && device.first == address) best[pid] = {Evidence::exact, device.second};
  }
  return best;
}

}  // namespace zes::sysfs
