#include <map>
#include <numeric>

#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"
#include "backend/sysfs/xe/xe.hpp"
#include "backend/sysfs/xe/xe_tick_rate.hpp"

namespace zes::sysfs {
namespace {

constexpr std::chrono::milliseconds tick_window{100};

Check check_gt(const XePmu& pmu, const PciFunction& pci, const XeEngine& engine,
               std::uint32_t functions) {
  const auto subject = fmt::format("GT {}", engine.gt);
  const auto rate = pmu.gauge(xe_counters_of(XeTicks::total, engine, functions))
                        .and_then([](auto&& gauge) { return gauge.measure(tick_window); })
                        .map(sum_of);
  if (!rate) return from_error(Verdict::note, subject, rate.error());

  const double clock_hz = engine.clock_hz;
  const double measured_hz = std::midpoint(rate->least, rate->most);
  auto finding =
      fmt::format("clock {:.2f} MHz, total ticks {:.2f} MHz", clock_hz / 1e6, measured_hz / 1e6);
  if (functions > 1) {
    finding += fmt::format("; the totals of {} functions add up to {:.1f}% of the time", functions,
                           100 * measured_hz / clock_hz);
  }
  const auto oddity = [&](std::string_view meaning) {
    return Check{Verdict::odd, subject, finding,
                 fmt::format("{}: please file a bug report with a capture", meaning),
                 fmt::format("{} doctor --capture zes-capture.tar", this_program)};
  };
  using enum XeTickVerdict;
  switch (judge_xe_ticks(pmu, pci, engine, functions, *rate)) {
    case agree: return {Verdict::ok, subject, finding};
    case blurred:
      return {Verdict::note, subject, finding,
              "the machine was too busy for a sharp measurement; try again"};
    case still:
      return oddity(
          "the clock cannot be checked, since the firmware has not written its counters yet "
          "or entitles nobody to any time. If this stays while the card works");
    case faster: return oddity("these should agree; shares go by the faster ticks");
    default:
      return oddity(fmt::format("these should agree; shares go by the clock, so {} may be wrong",
                                functions > 1 ? "they or entitlements" : "they"));
  }
}

Check check_without_clock(const Error& error) {
  Check check{Verdict::note, "GT clocks", "not checked: " + error.reason, error.remedy};
  if (error.cause == Cause::permission) check.command = R"(sudo usermod -aG render "$USER")";
  return check;
}

}  // namespace

std::vector<Check> check_xe_support(const Host& host, const PciFunction& pci, std::uint32_t vfs) {
  const auto old_kernel = [&](Verdict verdict, std::string_view lack) {
    return Check{.verdict = verdict,
                 .subject = "PMU",
                 .finding = fmt::format("the kernel is too old: {}", lack),
                 .advice = "boot Linux 6.16 or newer, built with perf events",
                 .upgrade = Upgrade::kernel};
  };

  const auto name = xe_pmu_name(pci);
  const auto pmu = Pmu::find(host.root, name);
  if (!pmu && pmu.error().cause != Cause::unsupported) {
    return {from_error(Verdict::gap, "PMU", pmu.error())};
  }
  if (!pmu && is_guest_vf(host.root, pci)) {
    return {{Verdict::gap, "PMU", "none: this is a virtual function in a guest", guest_vf_remedy}};
  }
  if (!pmu) return {old_kernel(Verdict::gap, "its xe has no PMU")};

  // format/ depends only on the kernel. From events/, xe leaves out what the firmware lacks.
  const bool has_events = pmu->event("engine-active-ticks").has_value();
  if (!pmu->field("function")) {
    if (!has_events) return {old_kernel(Verdict::gap, "its xe PMU has no engine events")};
    return {old_kernel(vfs > 0 ? Verdict::gap : Verdict::note, "its xe cannot tell VFs apart")};
  }
  const Check found{Verdict::ok, "PMU", name + ", which can tell VFs apart"};
  if (has_events) return {found, {Verdict::ok, "firmware", "it has engine events"}};
  return {found,
          {.verdict = Verdict::gap,
           .subject = "firmware",
           .finding = "the GuC firmware is too old: it has no engine events",
           .advice = "install one with interface 1.14.1 or newer, and reboot",
           .upgrade = Upgrade::firmware}};
}

std::vector<Check> check_xe_ticks(const Host& host, const PciFunction& pci,
                                  std::uint32_t functions) {
  const auto engines = query_xe_engines(host, pci);
  if (!engines) return {check_without_clock(engines.error())};
  const auto pmu = XePmu::find(host, pci);
  if (!pmu) return {from_error(Verdict::note, "GT clocks", pmu.error())};

  std::map<std::uint16_t, XeEngine> first_of_gt;
  for (const auto& engine : *engines) first_of_gt.try_emplace(engine.gt, engine);
  std::vector<Check> checks;
  checks.reserve(first_of_gt.size());
  for (const auto& [gt, engine] : first_of_gt)
    checks.push_back(check_gt(*pmu, pci, engine, functions));
  return checks;
}

}  // namespace zes::sysfs
