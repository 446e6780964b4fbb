#include "backend/sysfs/xe/xe_probe.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "backend/sysfs/errno_match.hpp"
#include "backend/sysfs/perf/gt_rates.hpp"
#include "backend/sysfs/perf/rate_gauge.hpp"

namespace zes::sysfs {
namespace {

// xe has two tiles of two GTs at most, and nine engines of a class. These leave room to grow.
constexpr std::uint16_t most_xe_gts = 8;
constexpr std::uint16_t most_xe_instances = 32;

// xe's instances are logical ones, which have no gaps.
Result<std::vector<XeEngine>> probe_xe_gt(const XePmu& pmu, std::uint16_t gt) {
  std::vector<XeEngine> engines;
  for (const auto engine_class : engine_classes) {
    for (std::uint16_t instance = 0; instance < most_xe_instances; ++instance) {
      const XeEngine engine{
          .id = {.engine_class = engine_class}, .gt = gt, .gt_instance = instance};
      const auto opened = pmu.open(std::array{XeCounter{.engine = engine}}, 1);
      if (!opened && came_from(opened.error(), ENOENT)) break;
      if (!opened) return fail(opened.error());
      engines.push_back(engine);
    }
  }
  return engines;
}

std::optional<std::uint32_t> tile_with_gt_folder(const PciFunction& pci, std::uint16_t gt) {
  for (std::uint32_t tile = 0; tile <= gt; ++tile) {
    if (pci.dir().has(fmt::format("tile{}/gt{}", tile, gt))) return tile;
  }
  return std::nullopt;
}

bool is_media_engine(const XeEngine& engine) {
  return engine.id.engine_class == EngineClass::video ||
         engine.id.engine_class == EngineClass::video_enhance;
}

std::optional<std::uint32_t> known_clock_around(Rate rate) {
  constexpr double tolerance = 0.02;
  for (const auto hz : gt_rates_hz) {
    if (rate.least > hz * (1 - tolerance) && rate.most < hz * (1 + tolerance)) return hz;
  }
  return std::nullopt;
}

}  // namespace

Result<std::vector<XeEngine>> probe_xe_engines(const XePmu& pmu, const PciFunction& pci) {
  std::vector<XeEngine> engines;
  for (std::uint16_t gt = 0; gt < most_xe_gts; ++gt) {
    const auto found = probe_xe_gt(pmu, gt);
    if (!found) return fail(found.error());
    // Without folders, the order tells: each tile's main GT, and then its media GT if it has one.
    const bool starts_tile = !std::ranges::all_of(*found, is_media_engine);
    const auto next_tile = engines.empty() ? 0 : engines.back().id.tile + (starts_tile ? 1 : 0);
    const auto tile = found->empty() ? 0 : tile_with_gt_folder(pci, gt).value_or(next_tile);
    for (const auto& engine : *found) engines.emplace_back(engine).id.tile = tile;
  }
  if (engines.empty()) {
    return fail(Cause::unsupported,
                fmt::format("no engine counter of {} opens", pci.address().str()));
  }
  number_xe_engines(engines);
  return engines;
}

Result<std::uint32_t> measure_xe_clock_hz(const XePmu& pmu, const PciFunction& pci,
                                          const XeEngine& engine, std::uint32_t functions) {
  std::vector<XeCounter> wanted;
  wanted.reserve(functions);
  for (std::uint32_t function = 0; function < functions; ++function) {
    wanted.push_back({XeTicks::total, engine, function});
  }
  auto counters = pmu.open(wanted, functions);
  if (!counters) return fail(counters.error());
  RateGauge gauge{std::move(*counters)};

  constexpr int most_rounds = 7;  // 110 ms in all
  constexpr double precision = 0.002;
  Rate rate;
  for (int round = 0; round < most_rounds; ++round) {
    const auto rates = gauge.measure();
    if (!rates) return fail(rates.error());
    rate = std::accumulate(rates->begin(), rates->end(), Rate{});
    if (const auto known = known_clock_around(rate)) return *known;
    if (rate.most - rate.least <= precision * rate.least) break;
  }

  const double hz = std::round((rate.least + rate.most) / 2);
  constexpr double slowest_hz = 1e6;
  constexpr double fastest_hz = 1e9;
  if (hz > slowest_hz && hz < fastest_hz) return static_cast<std::uint32_t>(hz);
  return fail(Cause::unsupported,
              fmt::format("xe gives no clock rate for GT {} of {}, nor do its total ticks",
                          engine.gt, pci.address().str()),
              "allow access to the card's render node, or give a function a quantum other than 0");
}

}  // namespace zes::sysfs
