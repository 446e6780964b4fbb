#include <fmt/core.h>

#include "backend/sysfs/xe/xe.hpp"
#include "backend/sysfs/xe/xe_query.hpp"

namespace zes::sysfs {
namespace {

constexpr ClockFiles xe_clock_files{.actual = "freq0/act_freq",
                                    .requested = "freq0/cur_freq",
                                    .efficient = "freq0/rpe_freq",
                                    .lowest = "freq0/rpn_freq",
                                    .highest = "freq0/rp0_freq",
                                    .throttled = "freq0/throttle/status",
                                    .reason_prefix = "freq0/throttle/reason_"};

Result<std::vector<GtFolder>> find_xe_gts(const PciFunction& function, const CardInfo& /*card*/) {
  const auto tiles = numbered_entries(function.dir(), "tile");
  if (!tiles) return fail(tiles.error());
  std::vector<GtFolder> gts;
  for (const auto tile : *tiles) {
    const auto dir = function.dir() / fmt::format("tile{}", tile);
    const auto numbers = numbered_entries(dir, "gt");
    if (!numbers) return fail(numbers.error());
    // A tile's second GT is its media GT.
    for (const auto gt : *numbers) {
      const auto find = [dir, gt] { return dir / fmt::format("gt{}", gt); };
      gts.push_back({find, tile, gt != numbers->front()});
    }
  }
  return gts;
}

}  // namespace

SensorLayout xe_sensor_layout() {
  return {.find_gts = find_xe_gts,
          .clock_files = &xe_clock_files,
          .query_regions = query_xe_regions,
          .energy_channels = {{"xe", "energy1_input", EnergyScope::card},
                              {"xe", "energy2_input", EnergyScope::package}},
          .plain_channels = {{"xe", "temp2_input", Site::gpu},  // xe has no temp1
                             {"xe", "temp3_input", Site::memory},
                             {"xe", "fan1_input", Site::gpu},
                             {"xe", "fan2_input", Site::gpu},
                             {"xe", "fan3_input", Site::gpu}}};
}

}  // namespace zes::sysfs
