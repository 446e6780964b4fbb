#include "backend/sysfs/xe/xe_mirror.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include <fmt/core.h>

#include "backend/sysfs/perf/rate_gauge.hpp"
#include "backend/sysfs/xe/xe_probe.hpp"
#include "backend/sysfs/xe/xe_profile.hpp"

// Total ticks are the evidence, since they run on an idle card too, whatever the load.
namespace zes::sysfs {
namespace {

// A function past the enabled VFs stands still, unless it mirrors.
Result<bool> spare_function_runs(const XePmu& pmu, const XeEngine& engine, std::uint32_t vfs) {
  auto counters = pmu.open(std::array{XeCounter{XeTicks::total, engine, vfs + 1}}, 1);
  if (!counters) return fail(counters.error());
  return RateGauge{std::move(*counters)}.measure().map(
      [](const auto& rates) { return rates[0].most > 0; });
}

bool quanta_are_limited(const PciFunction& pci, std::uint32_t functions) {
  for (std::uint32_t function = 0; function < functions; ++function) {
    if (read_xe_schedule(pci, function).quantum_ms.value_or(0) == 0) return false;
  }
  return true;
}

// Functions share one engine's time, unless they mirror: then each is entitled to all of it.
Result<bool> overentitled(const XePmu& pmu, const PciFunction& pci, const XeEngine& engine,
                          std::uint32_t vfs) {
  // Two tell if the clock is known. If not, it takes enough of them to outrun any clock.
  const bool clock_known = engine.clock_hz != 0;
  const std::uint32_t functions = clock_known ? 2 : std::min(vfs + 1, 8U);
  const double too_fast = clock_known ? 1.5 * engine.clock_hz : 1.1 * fastest_xe_clock_hz;

  std::vector<XeCounter> wanted{{XeTicks::active, engine, 0}, {XeTicks::active, engine, 1}};
  for (std::uint32_t function = 0; function < functions; ++function) {
    wanted.push_back({XeTicks::total, engine, function});
  }
  auto counters = pmu.open(wanted, wanted.size());
  if (!counters) return fail(counters.error());
  RateGauge gauge{std::move(*counters)};

  constexpr int most_rounds = 6;
  for (int round = 0; round < most_rounds; ++round) {
    const auto rates = gauge.measure();
    if (!rates) return fail(rates.error());
    const auto entitled = std::accumulate(rates->begin() + 2, rates->end(), Rate{});
    if (entitled.most < too_fast) break;
    if (entitled.least < too_fast) continue;

    // Mirrors agree on their work, and none is entitled to more than the whole engine.
    const auto &pf = (*rates)[0], &vf = (*rates)[1];
    if (pf.least > vf.most || vf.least > pf.most) break;
    if (clock_known && entitled.least > 2 * too_fast) break;

    // Nothing says what firmware makes of an unlimited quantum, so that case needs a second sign:
    // two functions at work in the same instant.
    const bool both_work = pf.most > 0 && vf.most > 0;
    return both_work || quanta_are_limited(pci, functions);
  }
  return false;
}

Result<bool> looks_mirrored(const XePmu& pmu, const PciFunction& pci, const XeEngine& engine,
                            std::uint32_t vfs) {
  const auto lacking = [](const Result<bool>& found) {
    return !found && found.error().cause == Cause::unsupported;
  };
  if (!pmu.has_total_ticks()) return false;
  auto found = spare_function_runs(pmu, engine, vfs);
  if (lacking(found)) found = overentitled(pmu, pci, engine, vfs);  // all VFs are enabled
  return lacking(found) ? false : found;
}

}  // namespace

Result<bool> xe_gt_mirrors(const XePmu& pmu, const PciFunction& pci, const XeEngine& engine,
                           std::uint32_t vfs) {
  auto found = looks_mirrored(pmu, pci, engine, vfs);
  if (!found || !*found) return found;

  // Sound firmware mirrors too while VFs come or go. Reading their count waits for that to end, so
  // only a look between two such reads, at the same VFs, is believed.
  constexpr int most_looks = 3;
  for (int look = 0; look < most_looks; ++look) {
    const auto generation = pci.vf_generation();
    if (pci.enabled_vfs() != vfs) break;
    found = looks_mirrored(pmu, pci, engine, vfs);
    if (!found || !*found) return found;
    if (pci.enabled_vfs() == vfs && pci.vf_generation() == generation) return true;
  }
  return fail(Cause::unavailable,
              fmt::format("the number of VFs of {} is changing", pci.address().str()), "try again");
}

}  // namespace zes::sysfs
