#include <array>

#include <fmt/core.h>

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
class GtReader {
 public:
  explicit GtReader(const Dir& gt) : gt_{gt} {}

  std::optional<std::uint16_t> number(std::string_view name) {
    auto value = gt_.read_number<std::uint16_t>(name);
    if (value) return *value;
    log::debug(describe(value.error()));
    if (!error_ || value.error().cause == Cause::exhausted) error_ = std::move(value.error());
    return std::nullopt;
  }

  bool is_set(std::string_view name) { return number(name) == 1; }

  // The first, unless a lack of descriptors came later.
  const std::optional<Error>& error() const { return error_; }

 private:
  const Dir& gt_;
  std::optional<Error> error_;
};

Result<ClockState> read_gt_clock(const Dir& gt, const ClockFiles& files) {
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

}  // namespace

SensorList<ClockKind> find_clocks(const PciFunction& function, const CardInfo& card,
                                  const SensorLayout& layout) {
  const auto gts = layout.find_gts(function, card);
  if (!gts) return fail(gts.error());
  const auto& files = *layout.clock_files;
  std::vector<ClockSensor> clocks;
  for (const auto& gt : *gts) {
    const auto dir = gt.find();
    if (!dir) return fail(dir.error());
    if (!dir->has(files.actual) && !dir->has(files.requested)) continue;
    GtReader reader{*dir};
    const ClockFacts facts{.media = gt.media,
                           .min_mhz = reader.number(files.lowest),
                           .max_mhz = reader.number(files.highest)};
    if (const auto& error = reader.error(); error && error->cause == Cause::exhausted) {
      return fail(*error);
    }
    const auto read = [find = gt.find, &files] {
      return find().and_then([&](const Dir& found) { return read_gt_clock(found, files); });
    };
    clocks.push_back({gt.tile, facts, read});
  }
  if (!clocks.empty()) return clocks;
  return fail(Cause::unsupported,
              fmt::format("the kernel shows no clocks for {}", function.address().str()));
}

}  // namespace zes::sysfs
