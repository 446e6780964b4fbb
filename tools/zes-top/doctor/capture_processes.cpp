#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "backend/sysfs/owners/holders.hpp"
#include "backend/sysfs/owners/identity.hpp"
#include "backend/sysfs/proc/proc_dir.hpp"
#include "zes-top/doctor/capture.hpp"

namespace zes::top::doctor {
namespace {

// Under their usual names. A container may have given them others.
std::vector<sysfs::DeviceNode> list_nodes(const sysfs::Dir& root, std::span<const Gpu> cards) {
  std::vector<sysfs::DeviceNode> nodes{{std::string{sysfs::vfio_device_target}}};
  const auto add = [&](const auto& found) { std::ranges::copy(found, back_inserter(nodes)); };
  for (const auto& card : cards) {
    for (const auto& function : functions_of(root, card)) {
      sysfs::list_drm_nodes(function.dir()).map(add);
      sysfs::list_vfio_nodes(function.dir()).map(add);
      if (const auto group = function.dir().link_name("iommu_group")) {
        nodes.push_back({"/dev/vfio/" + *group});
      }
    }
  }
  return nodes;
}

std::string read_start(const sysfs::Dir& folder, std::string_view name) {
  constexpr std::size_t most_bytes = 16384;
  return folder.read_start(name, most_bytes).value_or("");
}

// Leaves out drm-client-name, which a program chooses, and any key that we do not know.
std::string neutral_fdinfo(std::string_view text) {
  constexpr std::array keys{
      "flags:",     "drm-driver:", "drm-pdev:",   "drm-client-id:", "drm-engine-",   "drm-cycles-",
      "drm-total-", "drm-shared-", "drm-active-", "drm-resident-",  "drm-purgeable-"};
  std::string kept;
  for (auto end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
    const auto line = text.substr(0, end + 1);
    text.remove_prefix(line.size());
    if (std::ranges::any_of(keys, [&](const char* key) { return line.starts_with(key); }))
      kept += line;
  }
  return kept;
}

// The kernel gives the device's whole path, of which the address is enough.
std::string neutral_vfio_fdinfo(std::string_view text) {
  const auto address = sysfs::parse_vfio_device(text);
  return address ? fmt::format("vfio-device-syspath: /sys/devices/{}\n", address->str()) : "";
}

std::string neutral_cgroup(std::string_view kind, unsigned number) {
  if (kind == "vm") return fmt::format("0::/machine.slice/systemd-vmspawn@vm-{}.service\n", number);
  if (kind == "pod") return fmt::format("0::/kubepods/pod{:032}\n", number);
  if (kind == "container") return fmt::format("0::/lxc/container-{}\n", number);
  if (kind == "service") return fmt::format("0::/system.slice/service-{}.service\n", number);
  return kind == "user" ? fmt::format("0::/user.slice/user-{}.slice\n", number) : "0::/\n";
}

// Nothing is copied: all that shows is the kind of owner, and which processes have the same one.
void add_identity(Tar& tar, const Owner& owner, std::map<Owner, unsigned>& owners,
                  const std::string& folder, unsigned number) {
  tar.add_file(folder + "/comm", fmt::format("process-{}\n", number));
  tar.add_file(folder + "/cgroup",
               neutral_cgroup(owner.kind, owners.try_emplace(owner, number).first->second));
}

}  // namespace

void capture_processes(Tar& tar, const sysfs::Dir& root, std::span<const Gpu> cards) {
  const auto proc = sysfs::ProcDir::open(root / "proc");
  if (!proc) return;
  const auto nodes = list_nodes(root, cards);

  sysfs::Identities identities{root};
  std::map<Owner, unsigned> owners;
  unsigned number = 1;
  for (const auto& entry : proc->processes()) {
    const auto process = root / fmt::format("proc/{}", entry.pid);
    const auto folder = fmt::format("proc/{}", number);
    bool holds_one = false;
    bool holds_vfio = false;
    for (const auto& link : proc->descriptors(entry.pid).links) {
      const auto node =
          std::ranges::find_if(nodes, [&](const auto& each) { return each.is_behind(link); });
      if (node == nodes.end()) continue;
      holds_one = true;
      holds_vfio |= !link.is_drm();
      const auto fdinfo = fmt::format("fdinfo/{}", link.fd);
      const auto text = read_start(process, fdinfo);
      tar.add_link(fmt::format("{}/fd/{}", folder, link.fd), node->path);
      tar.add_file(fmt::format("{}/{}", folder, fdinfo),
                   neutral_fdinfo(text) + neutral_vfio_fdinfo(text));
    }
    if (!holds_one) continue;
    const auto identity = identities.of(entry.pid, Clock::now(), holds_vfio);
    add_identity(tar, identity ? (*identity)->owner : Owner{}, owners, folder, number++);
  }
}

}  // namespace zes::top::doctor
