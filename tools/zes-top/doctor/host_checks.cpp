#include "zes-top/doctor/checks.hpp"

#include <sys/capability.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <memory>

#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"
#include "backend/sysfs/perf/perf_counters.hpp"
#include "backend/sysfs/perf/perf_rights.hpp"
#include "backend/sysfs/proc/proc_dir.hpp"
#include "zes-top/os/privileges.hpp"
#include "zes-top/source/library.hpp"

namespace zes::top::doctor {
namespace {

constexpr const char* release_file = "proc/sys/kernel/osrelease";

constexpr cap_value_t capability_bits = 64;

constexpr std::uint64_t capability(cap_value_t number) { return std::uint64_t{1} << number; }

// Those that this program's file is permitted; none if they cannot be read.
std::uint64_t file_capabilities() {
  cap_t set = ::cap_get_file("/proc/self/exe");
  std::uint64_t permitted = 0;
  for (cap_value_t number = 0; number < capability_bits; ++number) {
    cap_flag_value_t flag = CAP_CLEAR;
    ::cap_get_flag(set, number, CAP_PERMITTED, &flag);
    if (flag == CAP_SET) permitted |= capability(number);
  }
  ::cap_free(set);
  return permitted;
}

Check check_kernel(const sysfs::Dir& root) {
  const auto version = kernel_version(root);
  if (version.empty()) return {Verdict::note, "kernel", "its version is unknown"};
  const auto release = root.read_text(release_file).value_or(version);
  return {
      .subject = "kernel", .finding = "Linux " + version, .detail = release.substr(version.size())};
}

Check check_guest(const sysfs::Dir& root) {
  const auto guest = sysfs::is_virtual_machine(root);
  if (!guest) return {Verdict::note, "guest", "unknown: /proc/cpuinfo has no flags"};
  if (!*guest) return {Verdict::ok, "guest", "no, this is not a virtual machine"};
  return {Verdict::note, "guest", "yes, this is a virtual machine",
          "a whole GPU can be measured here, and a VF through its host's relay"};
}

Check check_loader(const sysfs::Dir& root) {
  const auto route = find_route();
  const std::string loader = route ? route->loader : "none";
  // The rest is a path, or an error that may hold one.
  const auto head = loader.substr(0, loader.find_first_of(" ,"));
  if (route && route->uses_loader)
    return {.subject = "loader", .finding = head, .detail = loader.substr(head.size())};
  if (is_privileged())
    return {Verdict::ok, "loader", "skipped, since zes-top has raised privileges"};
  return {Verdict::note,
          "loader",
          head,
          "only other Sysman programs need one, of version 1.20 or newer",
          find_upgrades(root).loader,
          loader.substr(head.size())};
}

// A counter that opened proves the rights. Only without one are they judged by the kernel's rules.
std::array<Check, 2> check_perf(const sysfs::PerfRights& rights, std::span<const Gpu> cards) {
  const auto is_relayed = [](const Gpu& card) { return !card.pci; };
  const auto is_counted = [](const Gpu& card) {
    return card.pci && card.answers && card.answers->activity;
  };
  const bool counts = std::ranges::any_of(cards, is_counted) ||
                      (!cards.empty() && std::ranges::all_of(cards, is_relayed));
  const bool admin = rights.holds(CAP_SYS_ADMIN);
  const bool perfmon = rights.holds(CAP_PERFMON);

  Check held{Verdict::ok, "rights", "no capability is needed"};
  if (admin || perfmon) held.finding = admin ? "CAP_SYS_ADMIN is held" : "CAP_PERFMON is held";
  if (!rights.level) {
    if (!admin && !perfmon && !counts) held = {Verdict::note, "rights", "CAP_PERFMON is not held"};
    return {held, {Verdict::note, "paranoid", "kernel.perf_event_paranoid cannot be read"}};
  }

  Check level{Verdict::ok, "paranoid",
              fmt::format("kernel.perf_event_paranoid is {}", *rights.level)};
  if (counts || admin) return {held, level};
  if (*rights.level > 0 && !perfmon) {
    held = {Verdict::gap, "rights", "perf needs CAP_PERFMON, which zes-top lacks"};
  }
  if (*rights.level > 2) {
    level.verdict = Verdict::gap;
    level.finding += ", which leaves perf to root";
    level.command = "sudo sysctl kernel.perf_event_paranoid=2";
  }
  return {held, level};
}

Check check_descriptors(std::span<const Gpu> cards, const rlimit& limit) {
  constexpr rlim_t spare = sysfs::DescriptorClaim::left_for_host + 16;
  rlim_t counters = 0;
  bool ran_out = false;
  for (const auto& card : cards) {
    if (!card.answers) continue;
    const auto& activity = card.answers->activity;
    counters += card.answers->identity.engines.size() * card.answers->functions.size();
    ran_out |= !activity && activity.error().cause == Cause::exhausted;
  }
  const rlim_t needed = 2 * counters + spare;  // entitlement takes as many as activity
  Check check{Verdict::ok, "descriptors",
              fmt::format("{} needed; the soft limit is {}, the hard one {}", needed,
                          limit.rlim_cur, limit.rlim_max)};
  if (needed <= limit.rlim_cur) return check;

  check.verdict = ran_out ? Verdict::gap : Verdict::note;
  if (needed <= limit.rlim_max) {
    check.advice = "zes-top raises its own soft limit, but other Sysman programs may not";
    check.command = fmt::format("ulimit -Sn {}", std::min(std::bit_ceil(needed), limit.rlim_max));
  } else {
    check.advice = "activity takes half of them, and entitlement the rest";
    check.command = fmt::format("sudo prlimit --pid $$ --nofile={}", std::bit_ceil(needed));
  }
  return check;
}

Check check_owners(const Result<sysfs::ProcDir>& proc) {
  if (!proc) return from_error(Verdict::note, "owners", proc.error());
  const auto processes = proc->processes();
  const auto denied = std::ranges::count_if(processes, [&](const auto& process) {
    const int error = proc->descriptors(process.pid).error;
    return error == EACCES || error == EPERM;
  });
  // A /proc that is mounted with hidepid does not even list what it denies.
  const bool hidden = processes.empty() || processes.front().pid != 1;
  if (denied == 0 && !hidden) return {Verdict::ok, "owners", "every process can be inspected"};
  return {
      Verdict::note, "owners",
      denied == 0 ? "other users' processes are hidden"
                  : fmt::format("{} of {} processes cannot be inspected", denied, processes.size()),
      "their VMs stay unnamed without CAP_SYS_PTRACE and CAP_DAC_READ_SEARCH, or --owners FILE"};
}

// setcap replaces all that a file has, so there is one line, which also keeps what is there.
void offer_capabilities(Check& check, std::uint64_t wanted) {
  const auto text = setcap_text(wanted | file_capabilities());
  // With file capabilities, zes-top would refuse a library that others can replace.
  if (find_library(true) == find_library(false)) {
    check.command = fmt::format("sudo setcap {} {}", text, this_program);
    return;
  }
  check.advice +=
      fmt::format("{}setcap {} works once zes-top is installed where only root can write",
                  check.advice.empty() ? "" : "; ", text);
  check.command = fmt::format("sudo {}", this_program);
}

// The checks of rights, of the paranoid level and of owners.
std::array<Check, 3> check_access(const sysfs::Dir& root, std::span<const Gpu> cards) {
  constexpr auto for_perf = capability(CAP_PERFMON);
  constexpr auto for_owners = capability(CAP_SYS_PTRACE) | capability(CAP_DAC_READ_SEARCH);
  const auto held = sysfs::read_perf_rights(root);
  const auto proc = sysfs::ProcDir::open(root / "proc");
  auto [rights, level] = check_perf(held, cards);
  const bool is_contained = sysfs::is_of_inner_pid_namespace(root / "proc");
  auto owners = is_contained
                    ? Check{Verdict::note, "owners", "the host's processes are out of sight",
                            "give the container the host's pids (--pid=host), or use --owners FILE"}
                    : check_owners(proc);

  const bool owners_lack = proc && !is_contained && owners.verdict != Verdict::ok &&
                           (for_owners & ~held.capabilities) != 0;
  if (rights.verdict == Verdict::gap) {
    if (owners_lack) rights.advice = "that is enough for engine data, and the others name owners";
    offer_capabilities(rights, for_perf | (owners_lack ? for_owners : 0));
  } else if (owners_lack) {
    // A file that has capabilities gets no ambient ones.
    offer_capabilities(owners, for_owners | (held.capabilities & for_perf));
  }
  return {rights, level, owners};
}

}  // namespace

std::string setcap_text(std::uint64_t capabilities) {
  std::string text;
  for (cap_value_t number = 0; number < capability_bits; ++number) {
    if ((capabilities & capability(number)) == 0) continue;
    const std::unique_ptr<char, decltype(&::cap_free)> name{::cap_to_name(number), ::cap_free};
    text.append(text.empty() ? "" : ",").append(name ? name.get() : std::to_string(number));
  }
  return text + "=ep";
}

std::string kernel_version(const sysfs::Dir& root) {
  const auto release = root.read_text(release_file).value_or("");
  return release.substr(0, release.find_first_not_of("0123456789."));
}

Section check_host(const sysfs::Dir& root, std::span<const Gpu> cards, const rlimit& limit) {
  const auto [rights, level, owners] = check_access(root, cards);
  Section section{"Host",
                  {check_kernel(root), check_guest(root), rights, level,
                   check_descriptors(cards, limit), owners, check_loader(root)}};
  if (const auto service = sysfs::advise_service(root); service && section.has(Verdict::gap)) {
    section.checks.insert(section.checks.begin(),
                          {Verdict::note, "service", service->text,
                           "then you need none of the rights below", service->command});
  }
  if (root.path() != "/") {
    section.checks.insert(section.checks.begin(),
                          {Verdict::note, "files", "read from " + root.path()});
  }
  return section;
}

Section check_other_backend(const sysfs::Dir& root, const std::string& backend) {
  return {"Host",
          {{Verdict::note, "backend", backend + ": this says nothing of the machine's own GPUs"},
           check_loader(root)}};
}

Section check_host_service(const sysfs::Dir& root) {
  return {
      "Host",
      {{Verdict::ok, "service",
        fmt::format("you may not use perf, so the numbers come from /{}", sysfs::host_service_file),
        "to check the kernel's side, run the doctor as root"},
       check_loader(root)}};
}

std::vector<Check> check_ports(const sysfs::Dir& root, std::span<const relay::Port> ports) {
  std::vector<Check> checks;
  for (const auto& port : ports) {
    auto& check = checks.emplace_back(
        Check{Verdict::ok, "relay",
              fmt::format("port org.zes-shim.{} is for {}", port.number,
                          port.vfs.empty() ? "no VF of this machine" : port.vfs.front().str())});
    if (root.has(relay::service_file)) {
      check.finding += ", and the service republishes it";
    } else {
      check.verdict = Verdict::note;
      check.advice = "without the service, only root can read it, and one program at a time";
      check.command = "sudo systemctl start zes-shim-guest";
    }
  }
  return checks;
}

}  // namespace zes::top::doctor
