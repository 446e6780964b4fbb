#include "backend/sysfs/i915/i915_pmu.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"
#include "backend/sysfs/i915/i915_files.hpp"

namespace zes::sysfs {
namespace {

// Not in format/, but fixed by i915_drm_prelim.h: 0 is the whole device, 1 the PF, n + 1 VF n.
constexpr unsigned i915_function_shift = 44;

std::string_view i915_event_suffix(I915Sample sample) {
  constexpr std::array suffixes{"-busy", "-busy-ticks", "-total-active-ticks"};
  return suffixes.at(static_cast<std::size_t>(sample));
}

std::string addressed_i915_pmu(const PciFunction& function) {
  return Pmu::name_for("i915", function.address());
}

// Nothing in sysfs links the PMU that is plain "i915" to its device. Newer kernels give that name
// to the integrated GPU, and older ones to whatever is at 00:02.0. A VF has no PMU.
auto claim_to_plain_pmu(const PciFunction& gpu) {
  const bool integrated =
      is_integrated(gpu, gpu.dir().read_number<std::uint16_t>("device").value_or(0));
  const bool in_place = gpu.address() == integrated_address;
  return std::tuple{integrated || in_place, has_i915_controls(gpu), integrated, in_place};
}

Result<std::string> name_i915_pmu(const Dir& root, const PciFunction& function) {
  const auto pmus = root / "sys/bus/event_source/devices";
  auto own = addressed_i915_pmu(function);
  if (pmus.has(own) || !pmus.has("i915")) return own;

  auto gpus = PciFunction::list(root);
  if (!gpus) return fail(gpus.error());
  std::erase_if(*gpus, [&](const PciFunction& gpu) {
    return gpu.driver() != "i915" || gpu.has_parent_function() ||
           pmus.has(addressed_i915_pmu(gpu)) ||
           I915Files::find(gpu).map(&I915Files::says_vf).value_or(false) == true;
  });
  const auto owner = std::ranges::max_element(*gpus, {}, claim_to_plain_pmu);
  return owner != gpus->end() && owner->address() == function.address() ? "i915" : own;
}

}  // namespace

std::vector<I915Engine> place_i915_engines(std::span<const std::string> names,
                                           std::uint32_t tiles) {
  std::vector<I915Engine> engines;
  std::map<EngineClass, std::uint32_t> counts;
  for (const auto& name : names) {
    const auto id = EngineId::parse(name);
    if (!id || id->name() != name) continue;
    if (std::ranges::find(engines, *id, &I915Engine::id) != engines.end()) continue;
    engines.push_back({*id, name});
    ++counts[id->engine_class];
  }

  // i915 numbers a class without gaps, tile by tile (gt/intel_engine_user.c).
  const auto divides = [&](const I915Engine& engine) {
    const auto count = counts[engine.id.engine_class];
    return count % tiles == 0 && engine.id.instance < count;
  };
  if (std::ranges::all_of(engines, divides)) {
    for (auto& [id, name] : engines) {
      const auto per_tile = counts[id.engine_class] / tiles;
      id = {id.instance / per_tile, id.engine_class, id.instance % per_tile};
    }
  }
  std::ranges::sort(engines, {}, &I915Engine::id);
  return engines;
}

bool has_i915_controls(const PciFunction& gpu) {
  return has_sriov_or_hwmon(gpu) || I915Files::find(gpu).map(&I915Files::has_clocks) == true;
}

bool has_i915_pmu(const Host& host, const PciFunction& function) {
  const auto pmu = I915Pmu::find(host, function);
  return pmu && !pmu->engine_names().empty();
}

Result<I915Pmu> I915Pmu::find(const Host& host, const PciFunction& function) {
  auto name = name_i915_pmu(host.root, function);
  if (!name) return fail(name.error());
  auto pmu = Pmu::find(host.root, *name);
  if (!pmu) return fail(pmu.error());
  auto events = pmu->event_names();
  if (!events) return fail(events.error());
  return I915Pmu{host, std::move(*name), std::move(*pmu), std::move(*events)};
}

bool I915Pmu::has(I915Sample sample) const {
  return std::ranges::any_of(events_, [&](std::string_view event) {
    const auto dash = event.find('-');
    return dash != std::string_view::npos && event.substr(dash) == i915_event_suffix(sample) &&
           EngineId::parse(event.substr(0, dash));
  });
}

std::vector<std::string> I915Pmu::engine_names() const {
  std::vector<std::string> names;
  for (const auto& event : events_) {
    for (const auto sample : {I915Sample::busy_ns, I915Sample::busy_ticks}) {
      const auto suffix = i915_event_suffix(sample);
      if (event.ends_with(suffix)) names.push_back(event.substr(0, event.size() - suffix.size()));
    }
  }
  return names;
}

std::string I915Pmu::event_name(I915Sample sample, const I915Engine& engine) const {
  if (sample != I915Sample::entitled_ticks || has(sample)) {
    return fmt::format("{}{}", engine.name, i915_event_suffix(sample));
  }
  // The 23.10 releases count it for a whole tile.
  const auto of_tile = fmt::format("total-active-ticks-gt{}", engine.id.tile);
  return std::ranges::count(events_, of_tile) != 0 ? of_tile : "total-active-ticks";
}

Result<PerfCounters> I915Pmu::open(I915Sample sample, std::span<const I915Engine> engines,
                                   std::optional<I915Functions> functions) const {
  const std::uint64_t first = functions ? functions->first + 1 : 0;
  const std::uint32_t count = functions ? functions->count() : 1;
  std::vector<PerfEvent> events;
  for (const auto& engine : engines) {
    const auto whole_device = pmu_.event(event_name(sample, engine));
    if (!whole_device) return fail(whole_device.error());
    for (auto number = first; number < first + count; ++number) {
      events.emplace_back(*whole_device).config[0] |= number << i915_function_shift;
    }
  }
  auto counters = PerfCounters::open(host_, name_, events, count);
  // i915 says ENODEV for any counter that it lacks. SysfsCard tells whether the card is gone.
  if (!counters && counters.error().cause == Cause::lost) {
    counters.error().cause = Cause::unsupported;
  }
  return counters;
}

}  // namespace zes::sysfs
