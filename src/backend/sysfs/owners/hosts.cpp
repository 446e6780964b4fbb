#include "backend/sysfs/owners/hosts.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "backend/sysfs/owners/command_line.hpp"
#include "backend/sysfs/owners/managers.hpp"

namespace zes::sysfs {
namespace {

using Group = std::string_view;

constexpr std::size_t short_id_digits = 12;

bool consists_of(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

// "ID", or "RUNTIME-ID.scope". conmon watches a container from outside.
std::string container_id(Group group) {
  const auto id = after_last(after_last(group.substr(0, group.find(".scope")), '-'), '_');
  const bool is_id = id.size() == 64 && consists_of(id, "0123456789abcdef");
  return std::string{is_id && group.find("-conmon-") == Group::npos ? id : ""};
}

// One on the host's network has the host's, and some images name an address to listen on.
std::string hostname_inside(ProcessFiles& files) {
  const auto first_line = [](const std::string& text) {
    return std::string{trim(text.substr(0, text.find('\n')))};
  };
  const auto name = first_line(files.inside("etc/hostname"));
  const bool fits = !consists_of(name, "0123456789.") && printable(name) == name;
  return fits && name != first_line(files.of_host("proc/sys/kernel/hostname")) ? name : "";
}

// Kubernetes: "podUID" under the cgroupfs driver, and "kubepods-burstable-podUID.slice" with
// underscores under systemd's. A static pod has a hash for its uid.
std::string pod_uid(const Placement& /*above*/, Group group, Group /*below*/) {
  const auto slice = group.substr(0, group.find(".slice"));
  const bool from_systemd = slice.find("kubepods-") != Group::npos;
  std::string uid{between(from_systemd ? after_last(slice, '-') : group, "pod")};
  std::ranges::replace(uid, '_', '-');
  const bool is_uid =
      (uid.size() == 32 || uid.size() == 36) && consists_of(uid, "0123456789abcdef-");
  return is_uid ? uid : "";
}

void name_pod(ProcessFiles& files, const Placement& place, Owner& pod) {
  const auto name = place.is_users_own ? "" : find_pod_name(files, place.key);
  if (!name.empty()) {
    pod.name = name;
  } else if (pod.title = hostname_inside(files); !pod.title.empty()) {
    const auto space = files.inside("var/run/secrets/kubernetes.io/serviceaccount/namespace");
    if (!space.empty()) pod.title.insert(0, std::string{trim(space)} + '/');
  }
}

// Kata may keep a pod's hypervisor outside the pod's cgroup.
std::string kata_sandbox(const Placement& above, Group group, Group /*below*/) {
  return above.parent == "kata_overhead" ? container_id(group) : "";
}

void name_kata_pod(ProcessFiles& files, const Placement& place, Owner& pod) {
  if (auto name = find_sandbox_pod_name(files, place.key); !name.empty())
    pod.name = std::move(name);
}

// "ID-NAME" of "machine-qemu\x2dID\x2dNAME.scope", or of "qemu-ID-NAME.libvirt-qemu" without
// systemd.
std::string libvirt_machine(Group group, const std::string& driver) {
  auto machine = unescape_unit(between(group, "machine-", ".scope"));
  if (machine.empty()) machine = between(group, "", ".libvirt-" + driver);
  return std::string{between(machine, driver + '-')};
}

// Only root can make a cgroup outside every service.
std::string libvirt_vm(const Placement& above, Group group, Group /*below*/) {
  return above.unit.empty() ? libvirt_machine(group, "qemu") + libvirt_machine(group, "ch") : "";
}

// The cgroup has the name only in part, and a helper of the VM has no -name.
void name_libvirt_vm(ProcessFiles& files, const Placement& place, Owner& vm) {
  std::string_view short_name = place.key;
  const auto id = parse_number<std::uint32_t>(take_field(short_name, '-'));
  vm.name = parse_vm_name(files.own("cmdline"));
  if (vm.name.empty()) vm.name = id ? short_name : place.key;
  auto domain = find_libvirt_domain(files, vm.name);
  if (!domain || domain->pid != files.pid()) {
    if (auto found = search_libvirt_domains(files, id.value_or(0))) domain = std::move(found);
  }
  // libvirt may have a root of its own, which its VMs share.
  if (!domain)
    domain = parse_libvirt_domain(
        files.inside(fmt::format("run/libvirt/qemu/{}.xml", vm.name), 1U << 20U));
  if (domain) vm = {vm.kind, domain->name, domain->title};
}

// Its id is the pid of its controller, which changes at each start.
std::string libvirt_container(const Placement& /*above*/, Group group, Group /*below*/) {
  const auto machine = libvirt_machine(group, "lxc");
  std::string_view name = machine;
  return parse_number<std::uint32_t>(take_field(name, '-')) ? std::string{name} : "";
}

std::string proxmox_vm(const Placement& above, Group group, Group /*below*/) {
  const auto id = between(group, "", ".scope");
  return std::string{
      above.parent == "qemu.slice" && above.unit.empty() && parse_number<std::uint32_t>(id) ? id
                                                                                            : ""};
}

void name_proxmox_vm(ProcessFiles& files, const Placement& place, Owner& vm) {
  const auto cmdline = files.own("cmdline");
  auto name = parse_option(cmdline, "-id").empty() ? "" : parse_vm_name(cmdline);
  if (name.empty())
    name =
        value_after(files.of_host(fmt::format("etc/pve/qemu-server/{}.conf", place.key)), "name:");
  if (!name.empty()) vm.name += fmt::format(" ({})", name);
}

std::string vmspawn_vm(const Placement& above, Group group, Group /*below*/) {
  return above.unit.empty() ? unescape_unit(between(group, "systemd-vmspawn@", ".service")) : "";
}

// LXC before version 4, and Proxmox.
std::string old_lxc_container(const Placement& above, Group group, Group /*below*/) {
  return std::string{above.parent == "lxc" || above.parent == "lxc.payload" ? group : ""};
}

void name_proxmox_container(ProcessFiles& files, const Placement& place, Owner& container) {
  auto& title = container.title;
  title = value_after(files.of_host(fmt::format("etc/pve/lxc/{}.conf", place.key)), "hostname:");
  if (title.empty())
    title = value_after(files.of_host(fmt::format("var/lib/lxc/{}/config", place.key)),
                        "lxc.uts.name =");
  if (title.empty()) title = hostname_inside(files);
}

// Also Incus and LXD.
std::string lxc_container(const Placement& /*above*/, Group group, Group /*below*/) {
  return std::string{between(group, "lxc.payload.")};
}

// It has a new id at each start, and lives below its unit.
std::string quadlet(const Placement& above, Group group, Group /*below*/) {
  return group.starts_with("libpod-payload-") ? unescape_unit(between(above.parent, "", ".service"))
                                              : "";
}

std::string oci_container(const Placement& /*above*/, Group group, Group /*below*/) {
  return container_id(group).substr(0, short_id_digits);
}

void name_oci_container(ProcessFiles& files, const Placement& place, Owner& container) {
  container.title = find_container_name(files, container_id(after_last(place.cgroup, '/')));
  if (container.title.empty()) container.title = hostname_inside(files);
}

// "default" is containerd's namespace.
std::string ctr_container(const Placement& above, Group group, Group /*below*/) {
  return std::string{above.parent == "default" && above.unit.empty() ? group : ""};
}

// Seen from a cgroup namespace, its slice may be "..".
std::string systemd_machine(const Placement& above, Group group, Group below) {
  auto name = between(group, "systemd-nspawn@", ".service");
  if (name.empty()) name = between(group, "machine-", ".scope");
  const bool is_a_machine = above.parent == "machine.slice" || below == "payload";
  if (name.empty() && is_a_machine && group.find("-conmon-") == Group::npos)
    name = between(group, "", ".scope");
  return unescape_unit(name);
}

void name_systemd_machine(ProcessFiles& files, const Placement& place, Owner& machine) {
  if (place.is_users_own || place.key.find('/') != std::string::npos) return;
  if (value_after(files.of_host("run/systemd/machines/" + place.key), "CLASS=") == "vm")
    machine.kind = "vm";
}

void keep_key(ProcessFiles& /*files*/, const Placement& /*place*/, Owner& /*owner*/) {}

// For each cgroup from the root down, the first row that knows it decides.
constexpr std::array host_kinds{
    HostKind{"pod", pod_uid, name_pod},
    HostKind{"pod", kata_sandbox, name_kata_pod},
    HostKind{"vm", libvirt_vm, name_libvirt_vm},
    HostKind{"vm", proxmox_vm, name_proxmox_vm},
    HostKind{"vm", vmspawn_vm, keep_key},
    HostKind{"container", libvirt_container, keep_key},
    HostKind{"container", old_lxc_container, name_proxmox_container},
    HostKind{"container", lxc_container, keep_key},
    HostKind{"container", quadlet, keep_key},
    HostKind{"container", oci_container, name_oci_container},
    HostKind{"container", ctr_container, keep_key},
    HostKind{"container", systemd_machine, name_systemd_machine},
};

// `line` is "hierarchy:controllers:path".
Placement placement_of(std::string_view line) {
  auto rest = line;
  take_field(rest, ':');
  take_field(rest, ':');
  Placement place;
  while (!rest.empty()) {
    const auto group = take_field(rest, '/');
    for (const auto& host : host_kinds) {
      place.key = host.key_of(place, group, rest.substr(0, rest.find('/')));
      if (place.key.empty()) continue;
      place.host = &host;
      place.cgroup = {line.data(), group.data() + group.size()};
      return place;
    }
    place.parent = group;
    if (!place.unit.empty()) continue;
    if (group.ends_with(".service") || group.ends_with(".scope")) place.unit = group;
    const auto manager = parse_number<std::uint32_t>(between(group, "user@", ".service"));
    place.is_users_own = manager.has_value();
    if (!place.user)
      place.user =
          manager ? manager : parse_number<std::uint32_t>(between(group, "user-", ".slice"));
  }
  return place;
}

}  // namespace

// Under cgroup v1 each hierarchy has a line, and not all of them follow the units.
Placement parse_placement(std::string_view cgroup_file) {
  Placement best;
  while (!cgroup_file.empty() && best.host == nullptr) {
    auto place = placement_of(take_field(cgroup_file, '\n'));
    if (place.host != nullptr || best.unit.empty()) best = std::move(place);
  }
  return best;
}

std::string unescape_unit(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto byte = text.size() >= 4 && text.starts_with("\\x")
                          ? parse_number<std::uint8_t>(text.substr(2, 2), 16)
                          : std::nullopt;
    plain += byte ? static_cast<char>(*byte) : text.front();
    text.remove_prefix(byte ? 4 : 1);
  }
  return plain;
}

}  // namespace zes::sysfs
