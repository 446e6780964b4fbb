#include "backend/sysfs/xe.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backend/sysfs/perf_counters.hpp"
#include "backend/sysfs/pmu.hpp"
#include "backend/sysfs/xe_query.hpp"
#include "support/log.hpp"

namespace zes::sysfs {
namespace {

// How xe's PMU selects the busy ticks of one engine and function (xe_pmu.c). Its other engine
// event, engine-total-ticks, counts a function's entitlement and not time, so it is no divisor.
struct XeEventFormat {
  PerfEvent active_ticks;
  PmuField gt;
  PmuField engine_class;
  PmuField engine_instance;
  // 0 is the PF, or the whole device while there are no VFs; n is VF n.
  std::optional<PmuField> function;

  std::optional<PerfEvent> select(const XeEngine& engine, std::uint32_t number) const {
    auto event = active_ticks;
    const bool fits = gt.set(event, engine.gt) &&
                      engine_class.set(event, static_cast<unsigned>(engine.id.engine_class)) &&
                      engine_instance.set(event, engine.gt_instance) &&
                      (!function || function->set(event, number));
    return fits ? std::optional{event} : std::nullopt;
  }
};

Result<XeEventFormat> read_xe_event_format(const Pmu& pmu, const PciAddress& address) {
  const auto event = pmu.event("engine-active-ticks");
  if (!event && event.error().cause == Cause::unsupported) {
    return fail(Cause::unsupported, fmt::format("xe has no engine counters for {}", address.str()),
                "use Linux 6.16 or newer, with GuC firmware that has interface 1.14.1 or newer");
  }
  if (!event) return fail(event.error());

  XeEventFormat format{.active_ticks = *event};
  for (auto [name, field] : {std::pair{"gt", &format.gt},
                             {"engine_class", &format.engine_class},
                             {"engine_instance", &format.engine_instance}}) {
    const auto found = pmu.field(name);
    if (!found) return fail(found.error());
    *field = *found;
  }

  const auto function = pmu.field("function");
  if (!function && function.error().cause != Cause::unsupported) return fail(function.error());
  if (function) format.function = *function;
  return format;
}

class XeDriver final : public KernelDriver {
 public:
  XeDriver(Host host, PciFunction pci) : host_{std::move(host)}, pci_{std::move(pci)} {}

  Result<std::uint32_t> tiles() override {
    std::uint32_t count = 0;
    while (pci_.dir().has(fmt::format("tile{}", count))) ++count;
    if (count > 0) return count;

    // Only without those folders is it worth waking the card.
    if (auto loaded = load_engines(); !loaded) return fail(loaded.error());
    return engines_->empty() ? 1 : engines_->back().id.tile + 1;
  }

  Result<std::vector<EngineId>> engines() override {
    if (auto loaded = load_engines(); !loaded) return fail(loaded.error());
    std::vector<EngineId> ids(engines_->size());
    std::ranges::transform(*engines_, ids.begin(), &XeEngine::id);
    return ids;
  }

  Result<> check_vf_counters() override {
    auto loaded = load_format();
    if (!loaded) return loaded.error().cause == Cause::permission ? Result<>{} : loaded;
    if (format_->function) return {};
    return fail(Cause::unsupported,
                fmt::format("xe cannot tell the functions of {} apart", pci_.address().str()),
                "use Linux 6.16 or newer");
  }

  Result<> read(std::uint32_t vfs, RawCounters& out) override {
    if (!counters_) {
      if (auto opened = open_counters(vfs); !opened) return opened;
    }
    out.functions = function_count(vfs);
    out.ticks_per_second.resize(engines_->size());
    std::ranges::transform(*engines_, out.ticks_per_second.begin(), &XeEngine::clock_hz);
    out.ticks.resize(counters_->size());
    return counters_->read(out.ticks);
  }

  void close_counters() override {
    counters_.reset();
    format_.reset();
  }

  // Since Linux 7.0, for the VFs of discrete cards.
  Result<std::optional<std::uint64_t>> vram_quota_bytes(std::uint32_t function) override {
    if (function == 0) return std::nullopt;
    const auto name = fmt::format("sriov_admin/vf{}/profile/vram_quota", function);
    return unless_unreadable<std::optional<std::uint64_t>>(
        pci_.dir().read_number<std::uint64_t>(name), std::nullopt);
  }

  Result<MemoryUse> memory_use(std::uint32_t /*function*/) override {
    return fail(Cause::unsupported, "xe does not tell how much memory a function uses");
  }

  std::string_view activity_source() const override { return "xe-pmu"; }

 private:
  std::string pmu_name() const {
    auto name = "xe_" + pci_.address().str();
    std::ranges::replace(name, ':', '_');
    return name;
  }

  // Functions past the enabled VFs open too, but they mirror the device or stand still.
  std::uint32_t function_count(std::uint32_t vfs) const { return format_->function ? vfs + 1 : 1; }

  Result<> load_engines() {
    if (engines_) return {};
    return query_xe_engines(host_, pci_).map([this](auto found) { engines_ = std::move(found); });
  }

  Result<> load_format() {
    if (format_) return {};
    const auto pmu = Pmu::find(host_.root, pmu_name());
    if (!pmu) return fail(pmu.error().cause == Cause::unsupported ? no_pmu() : pmu.error());
    return read_xe_event_format(*pmu, pci_.address()).map([this](auto found) { format_ = found; });
  }

  // Nothing in a guest's sysfs says "VF", but a VF has neither SR-IOV nor frequency control.
  Error no_pmu() const {
    const auto reason = fmt::format("xe has no PMU for {}", pci_.address().str());
    if (pci_.dir().has("sriov_totalvfs") || pci_.dir().has("tile0/gt0/freq0")) {
      return {Cause::unsupported, reason, "use Linux 6.16 or newer, built with perf events"};
    }
    return {Cause::unsupported, reason + ", which looks like a virtual function in a guest",
            "measure it on the host, which has the counters of every function"};
  }

  Result<std::vector<PerfEvent>> select_events(std::uint32_t functions) const {
    const auto address = pci_.address().str();
    if (engines_->empty()) {
      return fail(Cause::unsupported, fmt::format("xe lists no engines for {}", address),
                  "turn off sriov/admin_only_pf in xe's configfs, which hides them");
    }
    std::vector<PerfEvent> events;
    for (const auto& engine : *engines_) {
      if (engine.clock_hz == 0) {
        return fail(Cause::unsupported,
                    fmt::format("xe gives no clock rate for GT {} of {}", engine.gt, address));
      }
      for (std::uint32_t function = 0; function < functions; ++function) {
        const auto event = format_->select(engine, function);
        if (!event) {
          return fail(Cause::unsupported,
                      fmt::format("the format of {} has no room for {} of function {}", pmu_name(),
                                  engine.id.name(), function));
        }
        events.push_back(*event);
      }
    }
    return events;
  }

  Result<> open_counters(std::uint32_t vfs) {
    if (auto loaded = load_format(); !loaded) return loaded;
    if (auto loaded = load_engines(); !loaded) return loaded;
    const auto events = select_events(function_count(vfs));
    if (!events) return fail(events.error());

    auto opened = PerfCounters::open(host_, pmu_name(), *events, function_count(vfs));
    if (!opened) return fail(opened.error());
    counters_ = std::move(*opened);
    log::debug(fmt::format("{}: opened {} counters", pmu_name(), counters_->size()));
    return {};
  }

  Host host_;
  PciFunction pci_;
  std::optional<std::vector<XeEngine>> engines_;  // kept for good, since handles follow it
  std::optional<XeEventFormat> format_;
  std::optional<PerfCounters> counters_;
};

}  // namespace

std::unique_ptr<KernelDriver> make_xe_driver(const Host& host, const PciFunction& function) {
  return std::make_unique<XeDriver>(host, function);
}

}  // namespace zes::sysfs
