#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/sysfs/host.hpp"
#include "backend/sysfs/pci_function.hpp"
#include "backend/sysfs/perf/rate_gauge.hpp"
#include "backend/sysfs/xe/xe_query.hpp"

namespace zes::sysfs {

enum class XeTicks : std::uint8_t {
  active,
  total,  // a function's entitlement and not time, so it is no divisor
};

// One engine counter.
struct XeCounter {
  XeTicks ticks = XeTicks::active;
  XeEngine engine;
  // 0 is the PF, or the whole device while there are no VFs; n is VF n.
  std::uint32_t function = 0;
};

// Of the functions from 0 to `functions` - 1.
std::vector<XeCounter> xe_counters_of(XeTicks ticks, const XeEngine& engine,
                                      std::uint32_t functions);

std::string xe_pmu_name(const PciFunction& pci);

// The engine events of xe's PMU (xe_pmu.c). Good for one binding.
class XePmu {
 public:
  static Result<XePmu> find(const Host& host, const PciFunction& pci);

  const std::string& name() const { return name_; }
  bool has_functions() const { return function_.has_value(); }
  bool has_total_ticks() const { return total_ticks_.has_value(); }

  // A counter that the PMU does not have is `unsupported`. `per_engine` is PerfCounters'.
  Result<PerfCounters> open(std::span<const XeCounter> counters, std::size_t per_engine) const;

  // Opens counters that are read at one moment, and begins to measure them.
  Result<RateGauge> gauge(std::span<const XeCounter> counters) const {
    return open(counters, counters.size()).and_then(RateGauge::start);
  }

 private:
  XePmu(Host host, std::string name) : host_{std::move(host)}, name_{std::move(name)} {}

  Result<PerfEvent> select(const XeCounter& counter) const;

  Host host_;
  std::string name_;
  PerfEvent active_ticks_;
  Result<PerfEvent> total_ticks_;
  PmuField gt_;
  PmuField engine_class_;
  PmuField engine_instance_;
  std::optional<PmuField> function_;
};

}  // namespace zes::sysfs
