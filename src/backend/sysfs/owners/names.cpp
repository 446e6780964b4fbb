#include "backend/sysfs/owners/names.hpp"

#include <algorithm>
#include <cstdint>

#include <fmt/core.h>

#include "support/text.hpp"

namespace zes::sysfs {
namespace {

constexpr std::size_t container_id_digits = 64;
constexpr std::size_t short_id_digits = 12;
constexpr std::size_t max_pod_name_bytes = 253;

// What lies between `prefix` and `suffix`; empty if `text` lacks either.
std::string_view between(std::string_view text, std::string_view prefix,
                         std::string_view suffix = {}) {
  if (!text.starts_with(prefix)) return {};
  text.remove_prefix(prefix.size());
  return text.ends_with(suffix) ? text.substr(0, text.size() - suffix.size()) : "";
}

std::string_view after_last(std::string_view text, char separator) {
  return text.substr(text.rfind(separator) + 1);
}

bool consists_of(std::string_view text, std::string_view characters) {
  return text.find_first_not_of(characters) == std::string_view::npos;
}

// A value of a QEMU option ends at a comma, and two commas stand for one.
std::string take_qemu_value(std::string_view& text) {
  std::string value{take_field(text, ',')};
  while (text.starts_with(',')) {
    text.remove_prefix(1);
    value += ',';
    value += take_field(text, ',');
  }
  return value;
}

struct QemuNames {
  std::string guest;
  std::string process;
  std::optional<std::uint32_t> proxmox_id;

  // The first value may go without "guest=". QEMU merges repeated options, and the last one wins.
  void merge(std::string_view option) {
    for (bool first = true; !option.empty(); first = false) {
      const auto stop = option.find_first_of("=,");
      const bool has_key = stop != std::string_view::npos && option[stop] == '=';
      const std::string_view implied = first ? "guest" : "";
      const auto key = has_key ? take_field(option, '=') : implied;
      auto value = take_qemu_value(option);
      if (key == "guest") {
        guest = std::move(value);
      } else if (key == "process") {
        process = std::move(value);
      }
    }
  }
};

// systemd writes a byte that a unit's name may not hold as "\x2d".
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

// "podUID" under the cgroupfs driver, "kubepods-burstable-podUID.slice" with underscores under
// systemd's. A static pod has a hash for its uid.
std::string pod_uid(std::string_view group) {
  const auto slice = group.substr(0, group.find(".slice"));
  const bool from_systemd = slice.find("kubepods-") != std::string_view::npos;
  std::string uid{between(from_systemd ? after_last(slice, '-') : group, "pod")};
  std::ranges::replace(uid, '_', '-');
  const bool is_uid =
      (uid.size() == 32 || uid.size() == 36) && consists_of(uid, "0123456789abcdef-");
  return is_uid ? uid : "";
}

// "ID", or "RUNTIME-ID.scope". conmon watches a container from outside.
std::string_view short_container_id(std::string_view group) {
  const auto id = after_last(group.substr(0, group.find(".scope")), '-');
  const bool is_id = id.size() == container_id_digits && consists_of(id, "0123456789abcdef");
  return is_id ? id.substr(0, short_id_digits) : "";
}

// machine.slice also has libvirt's VMs.
std::string machine_name(std::string_view group) {
  auto unit = between(group, "systemd-nspawn@", ".service");
  if (unit.empty()) unit = between(group, "machine-", ".scope");
  if (unit.empty()) unit = between(group, "", ".scope");
  const auto name = unescape_unit(unit);
  return name.starts_with("qemu-") ? "" : name;
}

std::string container_name(std::string_view parent, std::string_view group) {
  if (group.find("-conmon-") != std::string_view::npos) return {};
  if (const auto name = between(group, "lxc.payload."); !name.empty()) return std::string{name};
  if (const auto id = short_container_id(group); !id.empty()) return std::string{id};
  if (parent == "/lxc" || parent == "/lxc.payload" || parent == "/default") {
    return std::string{group};  // "default" is containerd's namespace
  }
  return parent.ends_with("/machine.slice") ? machine_name(group) : "";
}

// `line` is "hierarchy:controllers:path".
std::optional<Container> container_of(std::string_view line) {
  auto path = line;
  take_field(path, ':');
  take_field(path, ':');
  for (auto rest = path; !rest.empty();) {
    const auto parent = between(path.substr(0, path.size() - rest.size()), "", "/");
    const auto group = take_field(rest, '/');
    const std::string cgroup{line.data(), group.data() + group.size()};
    if (auto uid = pod_uid(group); !uid.empty()) return Container{true, std::move(uid), cgroup};
    if (auto name = container_name(parent, group); !name.empty()) {
      return Container{false, std::move(name), cgroup};
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_qemu(std::string_view cmdline) {
  const auto program = after_last(take_field(cmdline, '\0'), '/');
  return program == "kvm" || program == "qemu" || program.starts_with("qemu-kvm") ||
         program.starts_with("qemu-system-");
}

std::string parse_vm_name(std::string_view cmdline) {
  QemuNames names;
  while (!cmdline.empty()) {
    auto option = take_field(cmdline, '\0');
    if (option.starts_with("--")) option.remove_prefix(1);
    if (option == "-name") names.merge(take_field(cmdline, '\0'));
    if (option == "-id") names.proxmox_id = parse_number<std::uint32_t>(take_field(cmdline, '\0'));
  }
  const auto& name = names.guest.empty() ? names.process : names.guest;
  if (!names.proxmox_id) return name;
  const auto id = std::to_string(*names.proxmox_id);
  return name.empty() ? id : fmt::format("{} ({})", id, name);
}

std::optional<Container> parse_container(std::string_view cgroup) {
  while (!cgroup.empty()) {
    if (auto found = container_of(take_field(cgroup, '\n'))) return found;
  }
  return std::nullopt;
}

// Some images set HOSTNAME to an address to listen on.
std::string parse_hostname_file(std::string_view text) {
  const auto name = trim(take_field(text, '\n'));
  const bool fits = name.size() <= max_pod_name_bytes && !consists_of(name, "0123456789.") &&
                    consists_of(name, "abcdefghijklmnopqrstuvwxyz0123456789-.");
  return std::string{fits ? name : ""};
}

std::string parse_hostname_variable(std::string_view environment) {
  while (!environment.empty()) {
    const auto value = between(take_field(environment, '\0'), "HOSTNAME=");
    if (!value.empty()) return parse_hostname_file(value);
  }
  return {};
}

std::optional<PciAddress> parse_vfio_device(std::string_view fdinfo) {
  while (!fdinfo.empty()) {
    const auto path = between(take_field(fdinfo, '\n'), "vfio-device-syspath:");
    if (!path.empty()) return PciAddress::parse(after_last(trim(path), '/'));
  }
  return std::nullopt;
}

}  // namespace zes::sysfs
