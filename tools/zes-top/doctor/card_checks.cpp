#include "zes-top/doctor/checks.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"
#include "zes-top/output/words.hpp"

namespace zes::top::doctor {
namespace {

Check check_foreign_driver(const sysfs::PciFunction& pci) {
  auto check = from_error(Verdict::gap, "driver", sysfs::explain_driver(pci));
  const auto address = pci.address().str();
  if (pci.driver().empty()) {
    check.command =
        fmt::format("sudo modprobe -a {}; echo {} | sudo tee /sys/bus/pci/drivers_probe",
                    sysfs::driver_names(" "), address);
  } else {
    check.advice += "; stop whatever uses it first";
    check.command = fmt::format(
        "echo | sudo tee /sys/bus/pci/devices/{0}/driver_override; "
        "echo {0} | sudo tee /sys/bus/pci/devices/{0}/driver/unbind /sys/bus/pci/drivers_probe",
        address);
  }
  return check;
}

// For a VF that has a port, and that the library does not list.
Check check_silent_relay(const Sysman& sysman) {
  // The library keeps a reason only while it has no device at all.
  if (sysman.devices().empty()) {
    return from_error(Verdict::gap, "relay",
                      sysman.why(ZE_RESULT_ERROR_NOT_AVAILABLE, ZES_SHIM_TOPIC_DEVICES, nullptr));
  }
  return {Verdict::gap, "relay", "nothing fresh comes through this VF's port",
          "the library's log tells why", fmt::format("ZES_SHIM_LOG=warn {} -n 1", this_program)};
}

Check check_engines(const LibraryAnswers& answers, bool explained) {
  if (answers.activity) {
    return {Verdict::ok, "engines",
            fmt::format("{} counted, by {}", answers.identity.engines.size(), *answers.activity)};
  }
  if (explained) return {Verdict::gap, "engines", "no data, for the cause above"};
  return from_error(Verdict::gap, "engines", answers.activity.error());
}

Check check_vfs(const LibraryAnswers& answers, sysfs::KernelDriver* driver) {
  if (answers.vfs() == 0) return {Verdict::ok, "VFs", "none enabled"};
  const auto owned = std::count_if(answers.functions.begin() + 1, answers.functions.end(),
                                   [](const auto& vf) { return vf.owner.has_value(); });
  const auto count = fmt::format("{} enabled, {} with a known owner", answers.vfs(), owned);
  if (answers.vf_activity) return {Verdict::ok, "VFs", count + ", each counted by itself"};
  if (!answers.activity) return {Verdict::note, "VFs", count};

  const auto& error = answers.vf_activity.error();
  auto check = from_error(Verdict::gap, "VFs", error);
  if (error.cause == Cause::unsupported && driver != nullptr && driver->kernel_counts_vfs()) {
    check.upgrade = sysfs::Upgrade::firmware;
  }
  return check;
}

Check check_unlimited_quanta(const LibraryAnswers& answers) {
  Check check{Verdict::note, "quanta",
              fmt::format("{} of {} functions have an unlimited quantum, and so can hold an engine "
                          "for good and freeze the others",
                          answers.unlimited.size(), answers.functions.size()),
              "give each a limit, such as 16 ms; under load, `zes-top advise` tells which"};
  if (const auto* kind = sysfs::find_driver_kind(answers.identity.driver)) {
    check.command = "echo 16 | sudo tee";
    for (const auto function : answers.unlimited) {
      check.command += ' ' + quantum_files(*kind, answers.identity.address, function);
    }
  }
  return check;
}

void check_slot(const LibraryAnswers& answers, std::vector<Check>& checks) {
  const auto link = current_link(answers.sensors);
  const auto most = answers.identity.fastest_link;
  if (link && (link->generation < most.generation || link->width < most.width)) {
    checks.push_back(
        {Verdict::note, "link",
         fmt::format("runs at {}, and the card can do {}", link_words(*link), link_words(most)),
         "an idle link may slow down by itself; if it stays so under load, see to the slot, a "
         "riser and the firmware's settings"});
  }

  const auto memory = total_memory(answers.sensors);
  const auto& bars = answers.sensors[bar_kind];
  // Without the size of the memory, only the window of firmware that cannot resize is small.
  constexpr std::uint64_t legacy_bytes = 256 << 20;
  const auto needed = memory ? memory->facts.size_bytes : legacy_bytes + 1;
  if (answers.identity.integrated || !bars) return;
  for (const auto& [tile, facts, window] : *bars) {
    if (facts.index != memory_bar || !window || window->size_bytes >= needed) continue;
    checks.push_back({Verdict::note, "BAR",
                      fmt::format("is small: the processor reaches only {} of the card's memory",
                                  bytes_text(window->size_bytes)),
                      "turn on Resizable BAR and Above 4G Decoding in the firmware's settings"});
  }
}

std::string origin(const Sysman& sysman) {
  return sysman.is_simulated() ? " (simulated)" : fmt::format(" (by {})", sysman.info().backend);
}

}  // namespace

Section check_card(const Sysman& sysman, const sysfs::Host& host, const Gpu& card) {
  if (!card.answers && !card.pci) return {card.address.str(), {check_silent_relay(sysman)}};
  if (!card.answers) return {card.address.str(), {check_foreign_driver(*card.pci)}};

  const auto& answers = *card.answers;
  const auto driver = card.make_driver(host);
  Section section{fmt::format("{}  {}{}", card.address.str(), answers.identity.name,
                              card.pci ? "" : origin(sysman)),
                  {{Verdict::ok, "driver", answers.identity.driver}}};
  auto& checks = section.checks;
  if (driver) {
    const auto activity = answers.activity.map([](const std::string& /*source*/) {});
    std::ranges::move(driver->check_support(answers.vfs(), activity), back_inserter(checks));
  }
  const bool explained = section.has(Verdict::gap);
  checks.push_back(check_engines(answers, explained));
  if (!explained) checks.push_back(check_vfs(answers, driver.get()));
  if (answers.vfs() > 0 && !answers.unlimited.empty())
    checks.push_back(check_unlimited_quanta(answers));
  for (const auto& why : answers.lost_shares)
    checks.push_back(from_error(Verdict::gap, "shares", why));
  if (driver && answers.activity) {
    const auto functions = answers.vf_activity ? answers.vfs() + 1 : 1;
    std::ranges::move(driver->check_counters(functions), back_inserter(checks));
  }

  if (const auto& health = answers.sensors[health_kind];
      health && !health->empty() && health->front().value.value_or(Health{}).wedged) {
    checks.push_back({Verdict::note, "state", "the driver has declared the card wedged",
                      "unbind and rebind the driver; the kernel log has the cause"});
  }
  check_slot(answers, checks);

  const auto upgrades = find_upgrades(host.root);
  for (auto& check : checks) {
    if (check.upgrade == sysfs::Upgrade::kernel) check.command = upgrades.kernel;
    if (check.upgrade == sysfs::Upgrade::firmware) check.command = upgrades.firmware;
  }
  return section;
}

bool is_passed_through(const Gpu& card) {
  return card.pci && sysfs::is_vfio_driver(card.pci->driver());
}

}  // namespace zes::top::doctor
