#include "backend/sysfs/owners/identity.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "backend/sysfs/owners/command_line.hpp"
#include "backend/sysfs/owners/hosts.hpp"
#include "backend/sysfs/owners/managers.hpp"
#include "support/process_facts.hpp"

namespace zes::sysfs {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t longest_name_bytes = 255;
constexpr auto forgotten_after = 2min;

std::string login_or_uid(ProcessFiles& files, std::uint32_t uid) {
  const auto login = find_login(files, uid);
  return login.empty() ? std::to_string(uid) : login;
}

// The first number of a line of its status.
std::optional<std::uint32_t> status_number(ProcessFiles& files, std::string_view key) {
  const auto status = files.own("status");
  const auto numbers = value_after(status, key);
  return parse_number<std::uint32_t>(numbers.substr(0, numbers.find_first_of(" \t")));
}

Owner name_tenant(ProcessFiles& files, const Placement& place) {
  Owner owner{place.host->owner_kind, place.key};
  place.host->name(files, place, owner);
  // A user names these cgroups freely. An id is left as it is, since its runtime drew it at random.
  const bool is_id = place.key.size() == 12 &&
                     place.key.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (place.is_users_own && !is_id)
    owner.name.insert(0, login_or_uid(files, place.user.value_or(0)) + '/');
  return owner;
}

// The unit that is there for this one VM: a template's instance, or one that it is the first
// process of.
std::string name_of_own_unit(ProcessFiles& files, const Placement& place) {
  std::string_view unit = place.unit;
  unit = unit.substr(0, unit.rfind('.'));
  if (place.user || unit == "init" || unit.starts_with("run-") || unit.starts_with("session-"))
    return {};
  if (unit.find('@') != std::string_view::npos) return unescape_unit(after_last(unit, '@'));
  const bool is_alone =
      place.unit.ends_with(".scope") || status_number(files, "PPid:").value_or(1) == 1;
  return is_alone ? unescape_unit(unit) : "";
}

// For a holder of a VFIO device whose cgroup is no tenant's.
std::optional<Owner> name_vm(ProcessFiles& files, const Placement& place, const std::string& comm) {
  const auto cmdline = files.own("cmdline");
  const auto program = cmdline.substr(0, cmdline.find('\0'));
  if (!is_hypervisor(program) && !is_hypervisor(comm) && !is_hypervisor(files.program_path()) &&
      cmdline.find("vfio-pci,") == std::string::npos && !files.has_kvm_open()) {
    return std::nullopt;
  }
  if (const auto domain = search_libvirt_domains(files, 0))
    return Owner{"vm", domain->name, domain->title};

  const auto claimed = parse_vm_name(cmdline);
  const auto proxmox_id = parse_number<std::uint32_t>(parse_option(cmdline, "-id"));
  if (is_qemu(program) && proxmox_id && !place.user) {
    return Owner{"vm", claimed.empty() ? std::to_string(*proxmox_id)
                                       : fmt::format("{} ({})", *proxmox_id, claimed)};
  }
  // Managers start many QEMUs in one unit, and name each.
  const auto socket = parse_socket_name(cmdline);
  auto name = is_qemu(program) ? claimed : "";
  for (const auto& other : {name_of_own_unit(files, place), claimed, socket}) {
    if (name.empty()) name = other;
  }
  const bool is_anothers = find_libvirt_domain(files, name) || (place.user && name.ends_with(')'));
  if (name.empty() || is_anothers) name = trim(fmt::format("{} (pid {})", comm, files.pid()));
  return Owner{"vm", name, claimed.empty() ? socket : claimed};
}

Owner name_owner(ProcessFiles& files, const Placement& place, const std::string& comm,
                 bool holds_vfio) {
  if (place.host != nullptr) return name_tenant(files, place);
  if (auto vm = holds_vfio ? name_vm(files, place, comm) : std::nullopt) return *vm;
  if (!place.user && place.unit.ends_with(".service")) return {"service", place.unit};
  if (const auto uid = place.user ? place.user : status_number(files, "Uid:"))
    return {"user", login_or_uid(files, *uid)};
  return {"process", std::string{trim(fmt::format("{} (pid {})", comm, files.pid()))}};
}

}  // namespace

Result<const Identity*> Identities::of(std::uint32_t pid, Time now, bool holds_vfio) {
  if (now - pruned_ >= forgotten_after) {
    std::erase_if(known_, [&](const auto& entry) { return entry.second.last_seen < pruned_; });
    pruned_ = now;
  }
  const auto inode = root_.inode(fmt::format("proc/{}/comm", pid));
  const auto [entry, is_new] = known_.try_emplace(pid);
  auto& known = entry->second;
  // One that has just ended stays who it was.
  if (is_new || (inode && inode != known.inode) || (holds_vfio && !known.holds_vfio)) {
    known = {.inode = inode,
             .holds_vfio = holds_vfio,
             .identity = {.check_due = now},
             .first_seen = now,
             .naming_due = now};
  }
  known.last_seen = now;
  if (now < known.identity.check_due || (!inode && !is_new && !known.stamp.empty()))
    return &known.identity;
  return check(known, pid, now).map([&] { return &known.identity; });
}

const Identity* Identities::of_same_process(std::uint32_t pid, Time now) {
  const auto known = known_.find(pid);
  if (known == known_.end() || now >= known->second.identity.check_due) return nullptr;
  known->second.last_seen = now;
  return &known->second.identity;
}

// An exec, a move or a new name mostly comes early, so the checks get rarer as a process ages.
Result<> Identities::check(Known& known, std::uint32_t pid, Time now) const {
  ProcessFiles files{root_, pid};
  const std::string comm{trim(files.own("comm"))};
  const auto cgroups = files.own("cgroup");
  const auto age = now - known.first_seen;
  auto stamp = comm + '\n' + cgroups;
  if (stamp != known.stamp || now >= known.naming_due) {
    const auto place = parse_placement(cgroups);
    auto owner = name_owner(files, place, comm, known.holds_vfio);
    const auto start_ticks = parse_start_ticks(files.own("stat"));
    if (!files.status()) return files.status();

    if (owner.title == owner.name) owner.title.clear();
    for (auto* text : {&owner.name, &owner.title})
      *text = std::string{utf8_prefix(*text, longest_name_bytes)};
    const bool is_outside = place.host == nullptr && !place.user;
    known.identity = {
        .owner = std::move(owner),
        .holder = {pid, start_ticks,
                   place.host != nullptr && place.host->owner_kind != std::string_view{"vm"}
                       ? place.cgroup
                       : ""},
        .only_keeps = is_outside &&
                      (place.unit == "systemd-logind.service" || place.unit == "seatd.service" ||
                       (pid == 1 && place.unit == "init.scope"))};
    known.stamp = std::move(stamp);
    known.naming_due = now + std::clamp<Clock::duration>(4 * age, 10s, 10min);
  }
  known.identity.check_due = now + std::clamp<Clock::duration>(age, 1500ms, 55s);
  return {};
}

}  // namespace zes::sysfs
