// The Sysman calls that tell how contexts share a class of engines. All are read-only.

#include "icd/entry.hpp"
#include "icd/sensor_calls.hpp"
#include "icd/stubs.hpp"
#include "icd/tables.hpp"

namespace zes::icd {
namespace {

using Scheduler = DeviceSensor<Sensor<SchedulerKind>>;

Result<> get_scheduler_properties(const Scheduler& scheduler, zes_sched_properties_t& properties) {
  set_place(scheduler, properties);
  properties.canControl = false;
  properties.engines = type_flags(scheduler.facts().engine_class);
  properties.supportedModes = 1U << ZES_SCHED_MODE_TIMEOUT | 1U << ZES_SCHED_MODE_TIMESLICE |
                              1U << ZES_SCHED_MODE_EXCLUSIVE;
  return {};
}

Result<Timeslicing> read_times(const Scheduler& scheduler, bool defaults) {
  return scheduler.read().and_then([&](const SchedulerState& state) -> Result<Timeslicing> {
    if (!defaults) return state.current;
    if (state.defaults) return *state.defaults;
    return fail(Cause::unsupported, "the scheduler's defaults are unknown");
  });
}

Result<> get_mode(const Scheduler& scheduler, zes_sched_mode_t& mode) {
  return read_times(scheduler, false).map([&](const Timeslicing& times) {
    mode = times.preempt_timeout_us > 0 ? ZES_SCHED_MODE_TIMEOUT : ZES_SCHED_MODE_EXCLUSIVE;
    if (times.timeslice_us > 0) mode = ZES_SCHED_MODE_TIMESLICE;
  });
}

Result<> get_timeslice(const Scheduler& scheduler, ze_bool_t defaults,
                       zes_sched_timeslice_properties_t& out) {
  return read_times(scheduler, defaults != 0).map([&](const Timeslicing& times) {
    out.interval = times.timeslice_us;
    out.yieldTimeout = times.preempt_timeout_us;
  });
}

Result<> get_timeout(const Scheduler& scheduler, ze_bool_t defaults,
                     zes_sched_timeout_properties_t& out) {
  return read_times(scheduler, defaults != 0).and_then([&](const Timeslicing& times) -> Result<> {
    if (!times.watchdog_us) return fail(Cause::unsupported, "the scheduler tells of no watchdog");
    out.watchdogTimeout = *times.watchdog_us == 0 ? ZES_SCHED_WATCHDOG_DISABLE : *times.watchdog_us;
    return {};
  });
}

}  // namespace

void fill_table(zes_scheduler_dditable_t& table, Version /*version*/) {
  table.pfnGetProperties = Entry<get_scheduler_properties>::call;
  table.pfnGetCurrentMode = Entry<get_mode>::call;
  table.pfnGetTimesliceModeProperties = Entry<get_timeslice>::call;
  table.pfnGetTimeoutModeProperties = Entry<get_timeout>::call;
  unsupported(table.pfnSetTimeoutMode, table.pfnSetTimesliceMode, table.pfnSetExclusiveMode,
              table.pfnSetComputeUnitDebugMode);
}

}  // namespace zes::icd
