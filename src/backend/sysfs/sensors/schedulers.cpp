#include <fmt/core.h>

#include "backend/sysfs/sensors/card_sensors.hpp"

namespace zes::sysfs {
namespace {

Result<Timeslicing> read_timeslicing(const Dir& dir, const SchedulerFiles& files) {
  const auto read_us = [&](const TimeFile& file) {
    return dir.read_number<std::uint32_t>(file.name).map(
        [&](std::uint32_t count) { return count * file.unit_us; });
  };
  const auto timeslice = read_us(files.timeslice);
  if (!timeslice) return fail(timeslice.error());
  const auto timeout = read_us(files.preempt_timeout);
  if (!timeout) return fail(timeout.error());
  const auto watchdog = read_us(files.watchdog);
  return Timeslicing{*timeslice, *timeout, watchdog ? std::optional{*watchdog} : std::nullopt};
}

Result<SchedulerState> read_scheduler(const Dir& dir, const SchedulerFiles& files) {
  return read_timeslicing(dir, files).map([&](const Timeslicing& current) {
    const auto defaults = read_timeslicing(dir / ".defaults", files);
    return SchedulerState{current, defaults ? std::optional{*defaults} : std::nullopt};
  });
}

}  // namespace

SensorList<SchedulerKind> find_schedulers(const PciFunction& function, const CardInfo& card,
                                          const SensorLayout& layout) {
  const auto folders = layout.find_schedulers(function, card);
  if (!folders) return fail(folders.error());
  const auto& files = *layout.scheduler_files;
  std::vector<Sensor<SchedulerKind>> schedulers;
  for (const auto& folder : *folders) {
    const auto dir = folder.find();
    if (!dir) return fail(dir.error());
    if (!dir->has(files.timeslice.name)) continue;
    const auto read = [find = folder.find, &files] {
      return find().and_then([&](const Dir& found) { return read_scheduler(found, files); });
    };
    schedulers.push_back({folder.tile, {folder.engine_class}, read});
  }
  if (!schedulers.empty()) return schedulers;
  return fail(Cause::unsupported,
              fmt::format("the kernel shows no time slices for {}", function.address().str()));
}

}  // namespace zes::sysfs
