#include "backend/sysfs/i915/i915_engines.hpp"

#include <algorithm>
#include <map>

namespace zes::sysfs {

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

}  // namespace zes::sysfs
