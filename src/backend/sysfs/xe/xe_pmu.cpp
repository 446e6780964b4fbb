#include "backend/sysfs/xe/xe_pmu.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"

namespace zes::sysfs {
namespace {

Error no_xe_pmu(const Host& host, const PciFunction& pci) {
  const auto reason = fmt::format("xe has no PMU for {}", pci.address().str());
  if (!is_guest_vf(host.root, pci)) {
    return {Cause::unsupported, reason, "use Linux 6.16 or newer, built with perf events"};
  }
  return {Cause::unsupported, reason + guest_vf_clause, guest_vf_remedy};
}

}  // namespace

std::vector<XeCounter> xe_counters_of(XeTicks ticks, const XeEngine& engine,
                                      std::uint32_t functions) {
  std::vector<XeCounter> counters(functions, {ticks, engine});
  for (std::uint32_t function = 0; auto& counter : counters) counter.function = function++;
  return counters;
}

std::string xe_pmu_name(const PciFunction& pci) { return Pmu::name_for("xe", pci.address()); }

Result<XePmu> XePmu::find(const Host& host, const PciFunction& pci) {
  XePmu made{host, xe_pmu_name(pci)};
  const auto pmu = Pmu::find(host.root, made.name_);
  if (!pmu)
    return fail(pmu.error().cause == Cause::unsupported ? no_xe_pmu(host, pci) : pmu.error());

  const auto active = pmu->event("engine-active-ticks");
  if (!active && active.error().cause == Cause::unsupported) {
    return fail(Cause::unsupported,
                fmt::format("xe has no engine counters for {}", pci.address().str()),
                "use Linux 6.16 or newer, with GuC firmware that has interface 1.14.1 or newer");
  }
  if (!active) return fail(active.error());
  made.active_ticks_ = *active;

  made.total_ticks_ = pmu->event("engine-total-ticks");
  if (!made.total_ticks_ && made.total_ticks_.error().cause == Cause::exhausted) {
    return fail(made.total_ticks_.error());
  }

  for (auto [name, field] : {std::pair{"gt", &made.gt_},
                             {"engine_class", &made.engine_class_},
                             {"engine_instance", &made.engine_instance_}}) {
    const auto found = pmu->field(name);
    if (!found) return fail(found.error());
    *field = *found;
  }

  const auto function = pmu->field("function");
  if (!function && function.error().cause != Cause::unsupported) return fail(function.error());
  if (function) made.function_ = *function;
  return made;
}

Result<PerfCounters> XePmu::open(std::span<const XeCounter> counters,
                                 std::size_t per_engine) const {
  std::vector<PerfEvent> events;
  events.reserve(counters.size());
  for (const auto& counter : counters) {
    const auto event = select(counter);
    if (!event) return fail(event.error());
    events.push_back(*event);
  }
  return PerfCounters::open(host_, name_, events, per_engine);
}

Result<PerfEvent> XePmu::select(const XeCounter& counter) const {
  auto event = counter.ticks == XeTicks::active ? active_ticks_ : total_ticks_;
  if (!event) return event;
  const auto& engine = counter.engine;
  if (gt_.set(*event, engine.gt) &&
      engine_class_.set(*event, static_cast<unsigned>(engine.id.engine_class)) &&
      engine_instance_.set(*event, engine.gt_instance) &&
      (!function_ || function_->set(*event, counter.function))) {
    return event;
  }
  return fail(Cause::unsupported, fmt::format("the format of {} has no room for {} of function {}",
                                              name_, engine.id.name(), counter.function));
}

}  // namespace zes::sysfs
