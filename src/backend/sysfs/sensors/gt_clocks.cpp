#include <array>

#include <fmt/core.h>

#include "backend/sysfs/kept_files.hpp"
#include "backend/sysfs/sensors/card_sensors.hpp"
#include "support/log.hpp"

namespace zes::sysfs {
namespace {

constexpr std::array<std::pair<std::string_view, bool Throttle::*>, 8> throttle_reasons{{
    {"pl1", &Throttle::sustained_power},
    {"pl2", &Throttle::burst_power},
    {"pl4", &Throttle::current},
    {"vr_tdc", &Throttle::current},
    {"thermal", &Throttle::thermal},
    {"prochot", &Throttle::thermal},
    {"ratl", &Throttle::thermal},
    {"vr_thermalert", &Throttle::thermal},
}};

// Reads several files of one GT, of which a bad one costs only its own value.
template <typename Files>
class GtReader {
 public:
  explicit GtReader(const Files& gt) : gt_{gt} {}

  std::optional<std::uint16_t> number(std::string_view name) {
    auto value = gt_.template read_number<std::uint16_t>(name);
    if (value) return *value;
    log::debug(describe(value.error()));
    if (!error_ || value.error().cause == Cause::exhausted) error_ = std::move(value.error());
    return std::nullopt;
  }

  bool is_set(std::string_view name) { return number(name) == 1; }

  // The first, unless a lack of descriptors came later.
  const std::optional<Error>& error() const { return error_; }

 private:
  const Files& gt_;
  std::optional<Error> error_;
};

Result<ClockState> read_gt_clock(const KeptFiles& gt, const ClockFiles& files) {
  GtReader reader{gt};
  // The actual clock comes first, since a read of the others can bring the GT out of C6.
  ClockState state{.actual_mhz = reader.number(files.actual),
                   .requested_mhz = reader.number(files.requested),
                   .efficient_mhz = reader.number(files.efficient)};
  if (reader.is_set(files.throttled)) {
    for (const auto& [name, flag] : throttle_reasons) {
      if (state.throttle.*flag) continue;
      state.throttle.*flag = reader.is_set(fmt::format("{}{}", files.reason_prefix, name));
    }
  }
  const auto& error = reader.error();
  const bool told_nothing = !state.actual_mhz && !state.requested_mhz;
  if (error && (told_nothing || error->cause == Cause::exhausted)) return fail(*error);
  return state;
}

Result<ClockRange> read_gt_range(const KeptFiles& gt, const ClockFiles& files) {
  GtReader reader{gt};
  const ClockRange range{reader.number(files.floor), reader.number(files.ceiling)};
  // Sysman has no word for an end that is unknown.
  if (const auto& error = reader.error()) return fail(*error);
  return range;
}

// `read_facts(gt, folder)` gives a sensor's facts, and `read(folder, files)` its value.
template <typename Kind>
SensorList<Kind> for_each_clock(const PciFunction& function, const CardInfo& card,
                                const SensorLayout& layout, auto read_facts, auto* read) {
  const auto gts = layout.find_gts(function, card);
  if (!gts) return fail(gts.error());
  const auto& files = *layout.clock_files;
  std::vector<Sensor<Kind>> sensors;
  for (const auto& gt : *gts) {
    const auto dir = gt.find();
    if (!dir) return fail(dir.error());
    if (!dir->has(files.actual) && !dir->has(files.requested)) continue;
    const Result<typename Kind::Facts> facts = read_facts(gt, *dir);
    if (!facts) return fail(facts.error());
    sensors.push_back(
        {gt.tile, *facts, [kept = KeptFiles{gt.find}, &files, read] { return read(kept, files); }});
  }
  if (!sensors.empty()) return sensors;
  return fail(Cause::unsupported,
              fmt::format("the kernel shows no clocks for {}", function.address().str()));
}

}  // namespace

SensorList<ClockKind> find_clocks(const PciFunction& function, const CardInfo& card,
                                  const SensorLayout& layout) {
  const auto read_facts = [&](const GtFolder& gt, const Dir& dir) -> Result<ClockFacts> {
    GtReader reader{dir};
    const ClockFacts facts{.media = gt.media,
                           .min_mhz = reader.number(layout.clock_files->lowest),
                           .max_mhz = reader.number(layout.clock_files->highest)};
    const auto& error = reader.error();
    if (error && error->cause == Cause::exhausted) return fail(*error);
    return facts;
  };
  return for_each_clock<ClockKind>(function, card, layout, read_facts, read_gt_clock);
}

SensorList<RangeKind> find_clock_ranges(const PciFunction& function, const CardInfo& card,
                                        const SensorLayout& layout) {
  const auto no_facts = [](const GtFolder& /*gt*/, const Dir& /*dir*/) { return NoFacts{}; };
  return for_each_clock<RangeKind>(function, card, layout, no_facts, read_gt_range);
}

}  // namespace zes::sysfs
