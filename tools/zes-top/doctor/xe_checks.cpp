#include "zes-top/doctor/xe_checks.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"
#include "backend/sysfs/perf/rate_gauge.hpp"
#include "backend/sysfs/xe/xe_pmu.hpp"
#include "zes-top/doctor/upgrades.hpp"

namespace zes::top::doctor {
namespace {

constexpr double clock_tolerance = 0.02;  // the closest two clocks that xe knows are 4% apart
constexpr int gauge_rounds = 7;           // the last one watches for 82 ms

Result<sysfs::Rate> measure_total_ticks(const sysfs::XePmu& pmu, const sysfs::XeEngine& engine,
                                        std::uint32_t functions) {
  std::vector<sysfs::XeCounter> wanted;
  wanted.reserve(functions);
  for (std::uint32_t function = 0; function < functions; ++function) {
    wanted.push_back({sysfs::XeTicks::total, engine, function});
  }
  auto counters = pmu.open(wanted, functions);
  if (!counters) return fail(counters.error());
  sysfs::RateGauge gauge{std::move(*counters)};

  Result<std::vector<sysfs::Rate>> rates;
  for (int round = 0; round < gauge_rounds && rates; ++round) rates = gauge.measure();
  return rates.map(
      [](const auto& each) { return std::accumulate(each.begin(), each.end(), sysfs::Rate{}); });
}

Check check_gt(const sysfs::XePmu& pmu, const sysfs::XeEngine& engine, std::uint32_t functions) {
  const auto subject = fmt::format("GT {}", engine.gt);
  const auto rate = measure_total_ticks(pmu, engine, functions);
  if (!rate) return from_error(Verdict::note, subject, rate.error());

  const double clock_hz = engine.clock_hz;
  const double measured_hz = std::midpoint(rate->least, rate->most);
  Check check{
      Verdict::ok, subject,
      fmt::format("clock {:.2f} MHz, total ticks {:.2f} MHz", clock_hz / 1e6, measured_hz / 1e6)};
  if (functions > 1) {
    check.finding += fmt::format("; the totals of {} functions add up to {:.1f}% of the time",
                                 functions, 100 * measured_hz / clock_hz);
  }
  const double slack_hz = clock_tolerance * clock_hz;
  if (rate->most < clock_hz - slack_hz || rate->least > clock_hz + slack_hz) {
    check.verdict = Verdict::odd;
    check.advice = fmt::format(
        "these should agree, so {} may be wrong: please file a bug report with a capture",
        functions > 1 ? "shares or entitlements" : "shares");
    check.command = fmt::format("{} doctor --capture zes-capture.tar", this_program);
  } else if (std::abs(measured_hz - clock_hz) > slack_hz) {
    check.verdict = Verdict::note;
    check.advice = "the machine was too busy for a sharp measurement; try again";
  }
  return check;
}

Check check_without_clock(const Error& error) {
  Check check{Verdict::note, "GT clocks", "not checked: " + error.reason, error.remedy};
  if (error.cause == Cause::permission) check.command = R"(sudo usermod -aG render "$USER")";
  return check;
}

}  // namespace

std::vector<Check> check_xe_support(const sysfs::Host& host, const sysfs::PciFunction& pci,
                                    std::uint32_t vfs) {
  const auto upgrades = find_upgrades(host.root);
  const auto old_kernel = [&](Verdict verdict, std::string_view lack) {
    return Check{verdict, "PMU", fmt::format("the kernel is too old: {}", lack),
                 "boot Linux 6.16 or newer, built with perf events", upgrades.kernel};
  };

  const auto name = sysfs::xe_pmu_name(pci);
  const auto pmu = sysfs::Pmu::find(host.root, name);
  if (!pmu && pmu.error().cause != Cause::unsupported) {
    return {from_error(Verdict::gap, "PMU", pmu.error())};
  }
  if (!pmu && sysfs::is_guest_vf(host.root, pci)) {
    return {{Verdict::gap, "PMU", "none: this is a virtual function in a guest",
             sysfs::guest_vf_remedy}};
  }
  if (!pmu) return {old_kernel(Verdict::gap, "its xe has no PMU")};

  // The format is the kernel's alone, while xe hides the events that the firmware lacks.
  const bool has_events = pmu->event("engine-active-ticks").has_value();
  if (!pmu->field("function")) {
    if (!has_events) return {old_kernel(Verdict::gap, "its xe PMU has no engine events")};
    return {old_kernel(vfs > 0 ? Verdict::gap : Verdict::note, "its xe cannot tell VFs apart")};
  }
  const Check found{Verdict::ok, "PMU", name + ", which can tell VFs apart"};
  if (has_events) return {found, {Verdict::ok, "firmware", "it has engine events"}};
  return {found,
          {Verdict::gap, "firmware", "the GuC firmware is too old: it has no engine events",
           "install one with interface 1.14.1 or newer, and reboot", upgrades.firmware}};
}

std::vector<Check> check_xe_ticks(const sysfs::Host& host, const sysfs::PciFunction& pci,
                                  std::uint32_t functions) {
  const auto engines = sysfs::query_xe_engines(host, pci);
  if (!engines) return {check_without_clock(engines.error())};
  const auto pmu = sysfs::XePmu::find(host, pci);
  if (!pmu) return {from_error(Verdict::note, "GT clocks", pmu.error())};

  std::map<std::uint16_t, sysfs::XeEngine> first_of_gt;
  for (const auto& engine : *engines) first_of_gt.try_emplace(engine.gt, engine);
  std::vector<Check> checks;
  checks.reserve(first_of_gt.size());
  for (const auto& [gt, engine] : first_of_gt) checks.push_back(check_gt(*pmu, engine, functions));
  return checks;
}

}  // namespace zes::top::doctor
