#include "backend/sysfs/owners/vf_nodes.hpp"

#include <algorithm>

#include "backend/sysfs/pci_function.hpp"

namespace zes::sysfs {
namespace {

Result<std::vector<DeviceNode>> list_vfio_cdevs(const Dir& vf) {
  const auto folder = vf / "vfio-dev";
  const auto names = folder.list();
  if (!names) return fail(names.error());

  std::vector<DeviceNode> nodes;
  for (const auto& name : *names) {
    auto node = read_device_node(folder / name, "/dev/vfio/devices/" + name);
    if (!node) return fail(node.error());
    nodes.push_back(std::move(*node));
  }
  return nodes;
}

Result<std::optional<DeviceNode>> read_vfio_group(const Dir& root, const Dir& vf) {
  const auto number = vf.link_name("iommu_group");
  if (!number) return std::nullopt;
  const auto groups = root / "sys/class/vfio";
  const auto name = groups.has("noiommu-" + *number) ? "noiommu-" + *number : *number;
  return read_device_node(groups / name, "/dev/vfio/" + name).map([](DeviceNode node) {
    return std::optional{std::move(node)};
  });
}

std::optional<Claim> claim_of(const VfNodes& nodes, const Holding& holding,
                              const Holders& holders) {
  const auto& link = holding.link;
  const auto node =
      std::ranges::find_if(nodes.own, [&](const DeviceNode& each) { return each.is_behind(link); });
  if (node != nodes.own.end()) {
    if (node->device && !link.device) return Claim::by_name;
    return node->path.starts_with("/dev/dri/card") ? Claim::shared : Claim::exact;
  }
  // A process whose devices are known holds those, and not the rest of their groups.
  if (nodes.group && nodes.group->is_behind(link) && !holders.vfio_devices.contains(holding.pid)) {
    return Claim::shared;
  }
  return std::nullopt;
}

}  // namespace

Result<VfNodes> VfNodes::read(const Dir& root, const Dir& vf, PciAddress address) {
  // vfio-pci, or a variant such as xe-vfio-pci.
  const bool is_vfio = vf.link_name("driver").value_or("").find("vfio") != std::string::npos;
  auto own = unless_unreadable(is_vfio ? list_vfio_cdevs(vf) : list_drm_nodes(vf), {});
  if (!own) return fail(own.error());
  auto group = is_vfio ? read_vfio_group(root, vf) : std::optional<DeviceNode>{};
  if (!group) return fail(group.error());
  return VfNodes{address, is_vfio, std::move(*group), std::move(*own)};
}

std::map<std::uint32_t, Claim> VfNodes::claims(const Holders& holders) const {
  std::map<std::uint32_t, Claim> best;
  for (const auto& holding : holders.holdings) {
    if (const auto claim = claim_of(*this, holding, holders)) {
      best[holding.pid] = std::max(best[holding.pid], *claim);
    }
  }
  for (const auto& [pid, device] : holders.vfio_devices) {
    if (is_vfio && device == address) best[pid] = Claim::exact;
  }
  return best;
}

}  // namespace zes::sysfs
