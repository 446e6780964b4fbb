#include "zes-top/doctor/capture.hpp"

#include <fnmatch.h>

#include <array>

#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"
#include "backend/sysfs/perf/perf_rights.hpp"
#include "zes-top/doctor/checks.hpp"

namespace zes::top::doctor {
namespace {

// What a function has under any driver, written as `DriverKind::captured_files` is.
constexpr std::array function_patterns{
    "@(vendor|device|class|revision|resource)",
    "@(max|current)_link_@(speed|width)",
    "sriov_@(numvfs|totalvfs|offset|stride)",
    "power/@(control|runtime_status|runtime_suspended_time|autosuspend_delay_ms)",
    "hwmon/hwmon*/@(name|energy*_input|temp*_input|fan*_input|curr[12]_crit)",
    "hwmon/hwmon*/power[12]_@(max|rated_max|cap|crit|*_interval)",
    "vfio-dev/vfio*/",
    "vfio-dev/vfio*/dev",
    "drm/@(card|renderD)*/",
    "drm/@(card|renderD)*/dev"};

constexpr std::array pmu_patterns{"@(type|cpumask)", "@(format|events)/", "@(format|events)/*"};

void copy_matches(Tar& tar, const sysfs::Dir& from, const std::string& to,
                  std::string_view pattern) {
  const auto names = from.list();
  if (!names) return;
  if (pattern.empty()) return tar.add_folder(to);

  const auto slash = pattern.find('/');
  const std::string first{pattern.substr(0, slash)};
  for (const auto& name : *names) {
    if (::fnmatch(first.c_str(), name.c_str(), FNM_EXTMATCH) != 0) continue;
    const auto path = fmt::format("{}/{}", to, name);
    if (slash != std::string_view::npos) {
      copy_matches(tar, from / name, path, pattern.substr(slash + 1));
    } else {
      // An empty file fails to parse, as this one failed to read.
      tar.add_file(path, from.read_text(name).value_or("") + '\n');
    }
  }
}

// The real path of a device can hold a virtual machine's id, so `slot` stands in for it.
void capture_function(Tar& tar, const sysfs::PciFunction& function, const std::string& slot) {
  const auto address = function.address().str();
  const auto folder = fmt::format("sys/{}/{}", slot, address);
  tar.add_link("sys/bus/pci/devices/" + address, fmt::format("../../../{}/{}", slot, address));
  for (const auto* pattern : function_patterns) copy_matches(tar, function.dir(), folder, pattern);
  for (const auto* kind : sysfs::driver_kinds()) {
    for (const auto* pattern : kind->captured_files)
      copy_matches(tar, function.dir(), folder, pattern);
  }

  const auto copy_link = [&](const std::string& name, std::string_view into) {
    const auto target = function.dir().link_name(name);
    if (target)
      tar.add_link(fmt::format("{}/{}", folder, name), fmt::format("{}/{}", into, *target));
    return target.has_value();
  };
  copy_link("driver", "../../../../bus/pci/drivers");
  copy_link("iommu_group", "../../../../kernel/iommu_groups");
  copy_link("physfn", "..");
  for (unsigned vf = 0; copy_link(fmt::format("virtfn{}", vf), "..");) ++vf;
}

void capture_settings(Tar& tar, const sysfs::Dir& root) {
  const auto rights = sysfs::read_perf_rights(root);
  if (rights.level)
    tar.add_file("proc/sys/kernel/perf_event_paranoid", fmt::format("{}\n", *rights.level));
  tar.add_file("proc/thread-self/status",
               fmt::format("Name:\tzes-top\nCapEff:\t{:016x}\n", rights.capabilities));
  tar.add_file("proc/sys/kernel/osrelease", kernel_version(root) + '\n');
  if (const auto guest = sysfs::is_virtual_machine(root)) {
    tar.add_file("proc/cpuinfo", *guest ? "flags\t\t: hypervisor\n" : "flags\t\t:\n");
  }
}

std::string list_answers(const sysfs::Host& host, const Gpu& card) {
  if (!card.answers) return "";
  const auto& identity = card.answers->identity;
  auto text = fmt::format("{}: {}, {} VFs\n  engines:", card.address.str(), identity.driver,
                          card.answers->vfs());
  for (const auto& id : identity.engines) text += fmt::format(" {}:{}", id.tile, id.name());
  const auto driver = card.make_driver(host);
  return text + '\n' + (driver ? driver->describe_engines() : "");
}

}  // namespace

std::vector<sysfs::PciFunction> functions_of(const sysfs::Dir& root, const Gpu& card) {
  auto functions = sysfs::PciFunction::list(root).value_or(std::vector<sysfs::PciFunction>{});
  std::erase_if(functions, [&](const sysfs::PciFunction& function) {
    return function.address() != card.address &&
           function.dir().link_name("physfn") != card.address.str();
  });
  return functions;
}

void capture_machine(Tar& tar, const sysfs::Host& host, std::span<const Gpu> cards) {
  tar.add_folder("sys/bus/pci/devices");
  std::string answers;
  for (const auto& card : cards) {
    const auto port = "devices/" + card.address.str();
    for (const auto& function : functions_of(host.root, card))
      capture_function(tar, function, port + "/slot");
    if (card.pci)
      copy_matches(tar, card.pci->dir() / "../..", "sys/" + port,
                   "@(vendor|max_link_*|current_link_*)");
    answers += list_answers(host, card);
  }
  tar.add_file("answers.txt", answers);

  const std::string pmus = "sys/bus/event_source/devices";
  const auto of_drivers = fmt::format("@({})?(_*)/", sysfs::driver_names("|"));
  for (const auto* pattern : pmu_patterns)
    copy_matches(tar, host.root / pmus, pmus, of_drivers + pattern);
  capture_settings(tar, host.root);
}

}  // namespace zes::top::doctor
