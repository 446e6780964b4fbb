#include "backend/sysfs/xe/xe_mirror.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "backend/sysfs/perf/rate_gauge.hpp"
#include "backend/sysfs/xe/xe_profile.hpp"

// Total ticks are the evidence, since they run on an idle card too, whatever the load. They stand
// still until the firmware's first write, which shows nothing.
namespace zes::sysfs {
namespace {

using namespace std::chrono_literals;
using enum XeMirroring;

// A function past the enabled VFs stands still, unless it mirrors the PF.
Result<XeMirroring> by_spare_function(const XePmu& pmu, const XeEngine& engine, std::uint32_t vfs) {
  auto gauge = pmu.gauge(std::array{XeCounter{XeTicks::total, engine, 0},
                                    XeCounter{XeTicks::total, engine, 1},
                                    XeCounter{XeTicks::total, engine, vfs + 1}});
  if (!gauge) return fail(gauge.error());
  for (const auto window : std::array<Clock::duration, 2>{20us, least_rate_window}) {
    const auto rates = gauge->measure(window);
    if (!rates) return fail(rates.error());
    if (!rates->back().moves()) return sum_of(*rates).moves() ? ruled_out : unclear;
  }
  return found;
}

// Functions share one engine's time, unless they mirror: then each is entitled to all of it.
Result<XeMirroring> by_entitlements(const XePmu& pmu, const PciFunction& pci,
                                    const XeEngine& engine, std::uint32_t vfs) {
  // Two tell if the clock is known. If not, it takes enough of them to outrun any clock.
  const bool clock_known = engine.clock_hz != 0;
  const std::uint32_t functions = clock_known ? 2 : std::min(vfs + 1, 8U);
  const double too_fast = clock_known ? 1.5 * engine.clock_hz : 1.1 * fastest_gt_rate_hz;

  std::vector<XeCounter> wanted{{XeTicks::active, engine, 0}, {XeTicks::active, engine, 1}};
  std::ranges::copy(xe_counters_of(XeTicks::total, engine, functions), back_inserter(wanted));
  auto gauge = pmu.gauge(wanted);
  if (!gauge) return fail(gauge.error());

  // A short look overstates total ticks, so it can only clear the firmware.
  for (Clock::duration window = 20us; window < 5 * least_rate_window; window *= 4) {
    const auto rates = gauge->measure(window);
    if (!rates) return fail(rates.error());
    const auto &pf_work = (*rates)[0], &vf_work = (*rates)[1];
    const auto entitled = std::span{*rates}.subspan(2);
    const auto sum = sum_of(entitled);
    if (sum.most < too_fast) return sum.moves() ? ruled_out : unclear;
    // Nothing says what firmware makes of an unlimited quantum, so that case needs a second sign:
    // two functions at work in the same instant.
    const bool both_work = pf_work.moves() && vf_work.moves();
    if (!both_work && !xe_quanta_are_limited(pci, functions)) return unclear;
    if (window < least_rate_window || sum.least < too_fast) continue;

    const auto near = [](Rate one, Rate other) {
      return one.overlaps(
          {other.least * (1 - gt_rate_tolerance), other.most * (1 + gt_rate_tolerance)});
    };
    return near(pf_work, vf_work) && near(entitled[0], entitled[1]) ? found : ruled_out;
  }
  return unclear;
}

Result<XeMirroring> look_once(const XePmu& pmu, const PciFunction& pci, const XeEngine& engine,
                              std::uint32_t vfs) {
  const auto lacking = [](const Result<XeMirroring>& seen) {
    return !seen && seen.error().cause == Cause::unsupported;
  };
  if (!pmu.has_total_ticks()) return unclear;
  auto seen = by_spare_function(pmu, engine, vfs);
  if (lacking(seen)) seen = by_entitlements(pmu, pci, engine, vfs);  // all VFs are enabled
  return lacking(seen) ? unclear : seen;
}

}  // namespace

Result<XeMirroring> find_xe_mirroring(const XePmu& pmu, const PciFunction& pci,
                                      const XeEngine& engine, std::uint32_t vfs) {
  auto seen = look_once(pmu, pci, engine, vfs);
  if (seen != found) return seen;

  // Sound firmware mirrors too while VFs come or go. Reading their count waits for that to end, so
  // only a look between two such reads, at the same VFs, is believed.
  constexpr int most_looks = 3;
  for (int look = 0; look < most_looks; ++look) {
    const auto generation = pci.vf_generation();
    if (pci.enabled_vfs() != vfs) break;
    seen = look_once(pmu, pci, engine, vfs);
    if (seen != found) return seen;
    if (pci.enabled_vfs() == vfs && pci.vf_generation() == generation) return found;
  }
  return fail(Cause::unavailable,
              fmt::format("the number of VFs of {} is changing", pci.address().str()), "try again");
}

}  // namespace zes::sysfs
