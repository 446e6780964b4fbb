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
                                    .floor = "freq0/min_freq",
                                    .ceiling = "freq0/max_freq",
                                    .throttled = "freq0/throttle/status",
                                    .reason_prefix = "freq0/throttle/reason_"};

constexpr SchedulerFiles xe_scheduler_files{.timeslice = {"timeslice_duration_us", 1},
                                            .preempt_timeout = {"preempt_timeout_us", 1},
                                            .watchdog = {"job_timeout_ms", 1000}};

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

Result<std::vector<SchedulerFolder>> find_xe_schedulers(const PciFunction& function,
                                                        const CardInfo& card) {
  return find_xe_gts(function, card).map([](const std::vector<GtFolder>& gts) {
    std::vector<SchedulerFolder> folders;
    for (const auto& gt : gts) {
      for (const auto engine_class : engine_classes) {
        const auto find = [gt, engine_class] {
          return gt.find().map(
              [&](const Dir& dir) { return dir / "engines" / class_prefix(engine_class); });
        };
        folders.push_back({find, gt.tile, engine_class});
      }
    }
    return folders;
  });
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
                             {"xe", "fan3_input", Site::gpu}},
          .find_schedulers = find_xe_schedulers,
          .scheduler_files = &xe_scheduler_files,
          .is_wedged = is_xe_wedged};
}

}  // namespace zes::sysfs
