#include "backend/relay/ports.hpp"

#include <algorithm>

#include "backend/sysfs/discovery.hpp"

namespace zes::relay {
namespace {

constexpr std::string_view port_prefix = "org.zes-shim.";

std::vector<PciAddress> find_passed_vfs(const sysfs::Dir& root) {
  std::vector<PciAddress> vfs;
  if (const auto functions = sysfs::PciFunction::list(root)) {
    for (const auto& function : *functions) {
      if (sysfs::looks_like_passed_vf(root, function)) vfs.push_back(function.address());
    }
  }
  return vfs;
}

}  // namespace

std::vector<Port> find_ports(const sysfs::Dir& root) {
  const auto folder = root / "sys/class/virtio-ports";
  std::vector<Port> ports;
  for (const auto& entry : folder.list().value_or(std::vector<std::string>{})) {
    const auto name = (folder / entry).read_text("name").value_or("");
    if (!name.starts_with(port_prefix)) continue;
    const auto number = parse_number<std::uint32_t>(name.substr(port_prefix.size()));
    if (!number) continue;
    // The kernel makes the first. udev makes the second, which may be all that a container has.
    const auto node = "dev/" + entry;
    const auto link = "dev/virtio-ports/" + name;
    ports.push_back({*number, !root.has(node) && root.has(link) ? link : node});
  }
  if (ports.empty()) return ports;

  std::ranges::sort(ports, {}, &Port::number);
  const auto vfs = find_passed_vfs(root);
  for (auto& port : ports) {
    if (port.number < vfs.size()) port.vf = vfs[port.number];
  }
  return ports;
}

}  // namespace zes::relay
