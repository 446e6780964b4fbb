#include <array>
#include <cmath>
#include <memory>

#include "backend/sysfs/perf/perf_counters.hpp"
#include "backend/sysfs/sensors/card_sensors.hpp"

namespace zes::sysfs {
namespace {

constexpr const char* rapl_pmu = "power";

// The kernel adds up the register's steps in units of 2^-32 J, on every processor
// (arch/x86/events/rapl.c). It takes no part of the GPU, and stands still while that is idle.
class GraphicsMeter {
 public:
  GraphicsMeter(Host host, PerfEvent event) : host_{std::move(host)}, event_{event} {}

  Result<std::uint64_t> read_microjoules() {
    if (!counter_) {
      auto opened = PerfCounters::open(host_, rapl_pmu, std::array{event_}, 1);
      if (!opened) return fail(opened.error());
      counter_ = std::move(*opened);
    }
    std::array<std::uint64_t, 1> count{};
    return counter_->read(count).map([&] {
      // The count wraps after 2^32 J, which is years.
      return static_cast<std::uint64_t>(std::ldexp(static_cast<long double>(count[0]), -32) * 1e6L);
    });
  }

 private:
  Host host_;
  PerfEvent event_;
  std::optional<PerfCounters> counter_;
};

}  // namespace

SensorList<EnergyKind> find_graphics_meter(const Host& host) {
  const auto event = Pmu::find(host.root, rapl_pmu).and_then([](const Pmu& pmu) {
    return pmu.event("energy-gpu");
  });
  if (!event && event.error().cause == Cause::exhausted) return fail(event.error());
  if (!event) {
    return fail(Cause::unsupported, "the kernel has no perf event power/energy-gpu",
                "it takes the module rapl, and a processor that meters its graphics");
  }
  const auto meter = std::make_shared<GraphicsMeter>(host, *event);
  return std::vector<EnergySensor>{{.facts = EnergyScope::gpu,
                                    .read = [meter] { return meter->read_microjoules(); },
                                    .wakes = false}};
}

}  // namespace zes::sysfs
