#include "zes-top/doctor/card_checks.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backend/sysfs/discovery.hpp"
#include "backend/sysfs/i915/i915_files.hpp"
#include "backend/sysfs/i915/i915_pmu.hpp"
#include "zes-top/doctor/relay_checks.hpp"
#include "zes-top/doctor/upgrades.hpp"
#include "zes-top/doctor/xe_checks.hpp"

namespace zes::top::doctor {
namespace {

Check check_foreign_driver(const sysfs::PciFunction& pci) {
  auto check = from_error(Verdict::gap, "driver", sysfs::explain_driver(pci));
  const auto address = pci.address().str();
  if (pci.driver().empty()) {
    check.command = fmt::format(
        "sudo modprobe -a xe i915; echo {} | sudo tee /sys/bus/pci/drivers_probe", address);
  } else {
    check.advice += "; stop whatever uses it first";
    check.command = fmt::format(
        "echo | sudo tee /sys/bus/pci/devices/{0}/driver_override; "
        "echo {0} | sudo tee /sys/bus/pci/devices/{0}/driver/unbind /sys/bus/pci/drivers_probe",
        address);
  }
  return check;
}

// A PMU without engine events is for `check_engines` to explain.
Check check_i915_pmu(const sysfs::Host& host, const sysfs::PciFunction& pci,
                     const LibraryAnswers& answers) {
  const auto pmu = sysfs::I915Pmu::find(host, pci);
  if (pmu && !pmu->engine_names().empty()) return {Verdict::ok, "PMU", "it has engine events"};
  if (!answers.activity) return from_error(Verdict::gap, "PMU", answers.activity.error());
  return {Verdict::note, "PMU", "it changed during the check"};
}

Check check_engines(const LibraryAnswers& answers, bool explained) {
  if (answers.activity) {
    return {Verdict::ok, "engines",
            fmt::format("{} counted, by {}", answers.identity.engines.size(), *answers.activity)};
  }
  if (explained) return {Verdict::gap, "engines", "no data, for the cause above"};
  return from_error(Verdict::gap, "engines", answers.activity.error());
}

Check check_vfs(const sysfs::Host& host, const Gpu& card) {
  const auto& answers = *card.answers;
  if (answers.vfs() == 0) return {Verdict::ok, "VFs", "none enabled"};
  const auto owned = std::count_if(answers.functions.begin() + 1, answers.functions.end(),
                                   [](const auto& vf) { return vf.owner.has_value(); });
  const auto count = fmt::format("{} enabled, {} with a known owner", answers.vfs(), owned);
  if (answers.vf_activity) return {Verdict::ok, "VFs", count + ", each counted by itself"};
  if (!answers.activity) return {Verdict::note, "VFs", count};

  const auto& error = answers.vf_activity.error();
  auto check = from_error(Verdict::gap, "VFs", error);
  if (card.pci && error.remedy.find("firmware") != std::string::npos) {
    check.command = find_upgrades(host.root).firmware;
  }
  return check;
}

std::string origin(const Sysman& sysman) {
  return sysman.is_simulated() ? " (simulated)" : fmt::format(" (by {})", sysman.info().backend);
}

}  // namespace

Section check_card(const Sysman& sysman, const sysfs::Host& host, const Gpu& card) {
  if (!card.answers && !card.pci) return {card.address.str(), {check_silent_relay(sysman)}};
  if (!card.answers) return {card.address.str(), {check_foreign_driver(*card.pci)}};

  const auto& answers = *card.answers;
  const auto& driver = answers.identity.driver;
  Section section{fmt::format("{}  {}{}", card.address.str(), answers.identity.name,
                              card.pci ? "" : origin(sysman)),
                  {{Verdict::ok, "driver", driver}}};
  auto& checks = section.checks;
  const bool is_xe = card.pci && driver == "xe";
  if (is_xe)
    std::ranges::move(check_xe_support(host, *card.pci, answers.vfs()), back_inserter(checks));
  if (card.pci && driver == "i915") checks.push_back(check_i915_pmu(host, *card.pci, answers));
  const bool explained = section.has(Verdict::gap);
  checks.push_back(check_engines(answers, explained));
  if (!explained) checks.push_back(check_vfs(host, card));
  for (const auto& why : answers.lost_shares)
    checks.push_back(from_error(Verdict::gap, "shares", why));
  if (is_xe && answers.activity) {
    const auto functions = answers.vf_activity ? answers.vfs() + 1 : 1;
    std::ranges::move(check_xe_ticks(host, *card.pci, functions), back_inserter(checks));
  }
  return section;
}

bool is_passed_through(const Gpu& card) {
  return card.pci && sysfs::is_vfio_driver(card.pci->driver());
}

}  // namespace zes::top::doctor
