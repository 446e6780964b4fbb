#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/sysfs/pci_function.hpp"
#include "backend/sysfs/perf/perf_counters.hpp"
#include "support/engine_id.hpp"

namespace zes::sysfs {

struct I915Engine {
  EngineId id;
  std::string name;  // i915's, whose instances count across tiles: "ccs4" can be tile 1's ccs0
};

// Sorted by id. What is not the name of an engine is skipped. If the engines cannot be shared out
// equally among `tiles`, nothing tells where each one is, and all are put on tile 0.
std::vector<I915Engine> place_i915_engines(std::span<const std::string> names, std::uint32_t tiles);

// What an engine's event counts. Only the prelim i915 has ticks, and only they know functions.
enum class I915Sample : std::uint8_t { busy_ns, busy_ticks, entitled_ticks };

// The functions from `first` to `last`, where 0 is the PF and n is VF n.
struct I915Functions {
  std::uint32_t first = 0;
  std::uint32_t last = 0;

  std::uint32_t count() const { return last - first + 1; }
};

// Whether it shows any of what i915 keeps from a VF: SR-IOV, hwmon or clocks.
bool has_i915_controls(const PciFunction& gpu);

// Whether the card has a PMU with busy events.
bool has_i915_pmu(const Host& host, const PciFunction& function);

// One card's PMU (i915_pmu.c), for one binding. It lists just the events that can be opened.
class I915Pmu {
 public:
  static Result<I915Pmu> find(const Host& host, const PciFunction& function);

  bool has(I915Sample sample) const;

  // Those that have a busy event, in no order and maybe twice.
  std::vector<std::string> engine_names() const;

  // A counter for each engine and function, or without `functions` for the whole device.
  Result<PerfCounters> open(I915Sample sample, std::span<const I915Engine> engines,
                            std::optional<I915Functions> functions = {}) const;

 private:
  I915Pmu(Host host, std::string name, Pmu pmu, std::vector<std::string> events)
      : host_{std::move(host)},
        name_{std::move(name)},
        pmu_{std::move(pmu)},
        events_{std::move(events)} {}

  std::string event_name(I915Sample sample, const I915Engine& engine) const;

  Host host_;
  std::string name_;
  Pmu pmu_;
  std::vector<std::string> events_;
};

}  // namespace zes::sysfs
