#include <algorithm>
#include <cstdint>
#include <tuple>

#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"
#include "backend/sysfs/kept_files.hpp"
#include "backend/sysfs/sensors/card_sensors.hpp"

namespace zes::sysfs {
namespace {

// The hwmon device of one name. A rebind gives it a new folder, and may give its old number to
// another of the card's.
class HwmonChip {
 public:
  HwmonChip(const PciFunction& function, std::string name)
      : parent_{function.dir() / "hwmon"}, name_{std::move(name)} {}

  Result<Dir> dir() {
    if (inode_ && parent_.inode(folder_) == inode_) return parent_ / folder_;
    const auto folders = unless_unreadable(parent_.list(), {});
    if (!folders) return fail(folders.error());
    for (const auto& folder : *folders) {
      const auto name = unless_unreadable((parent_ / folder).read_text("name"), "");
      if (!name) return fail(name.error());
      if (*name != name_) continue;
      folder_ = folder;
      inode_ = parent_.inode(folder);
      return parent_ / folder;
    }
    return fail(Cause::unsupported, fmt::format("{} has no device '{}'", parent_.path(), name_));
  }

 private:
  Dir parent_;
  std::string name_;
  std::string folder_;
  std::optional<std::uint64_t> inode_;
};

// `read_file` gets a chip's files and the name of a channel's file.
template <typename Kind>
SensorList<Kind> find_channels(const PciFunction& function,
                               const std::vector<HwmonChannel<typename Kind::Facts>>& channels,
                               std::string_view quantity, auto read_file) {
  std::vector<Sensor<Kind>> sensors;
  for (const auto& channel : channels) {
    HwmonChip chip{function, channel.chip};
    const auto found = chip.dir();
    if (!found && found.error().cause == Cause::exhausted) return fail(found.error());
    if (!found || !found->has(channel.file)) continue;
    const KeptFiles files{[chip]() mutable { return chip.dir(); }};
    const auto read = [files, file = channel.file, read_file] { return read_file(files, file); };
    sensors.push_back({channel.tile, channel.facts, read});
  }
  if (!sensors.empty()) return sensors;
  return fail(Cause::unsupported,
              fmt::format("hwmon shows no {} for {}", quantity, function.address().str()),
              "it takes a discrete card and a recent kernel");
}

// The highest of the card's and the package's settings of that name, or 0.
double highest_watts(const Dir& chip, std::string_view limit) {
  const auto microwatts = [&](int channel) {
    return chip.read_number<std::uint64_t>(fmt::format("power{}_{}", channel, limit)).value_or(0);
  };
  return static_cast<double>(std::max(microwatts(1), microwatts(2))) / 1e6;
}

// `max` and `rated_max` hold for a mean over seconds, `cap` for bursts, and `crit` at all times.
PowerBounds read_power_bounds(const Result<Dir>& chip, std::uint16_t device_id) {
  const auto watts = [&](std::string_view limit) { return chip ? highest_watts(*chip, limit) : 0; };
  const double sustained = std::max(watts("max"), watts("rated_max"));
  const double burst = watts("cap");
  if (const double critical = watts("crit"); critical > 0) {
    const double most = std::min(1.15 * std::max({critical, burst, sustained}), most_card_watts);
    return {most, most};
  }
  double likely = std::max(2.5 * sustained, 2 * burst);
  if (likely == 0) likely = is_graphics_card(device_id) ? 450 : most_card_watts;
  return {.likely_watts = std::min(likely, most_card_watts)};
}

// A file of the limits that belong to a meter: those of "energy2_input" are such as "power2_max".
// Empty if it is missing or garbage, or if the firmware does not answer.
Result<std::optional<std::uint32_t>> read_limit(const auto& chip, std::string_view meter_file,
                                                std::string_view pattern, std::uint64_t divisor) {
  const char channel = meter_file.at(std::string_view{"energy"}.size());
  const auto in_units = [&](std::uint64_t count) {
    return std::optional{
        static_cast<std::uint32_t>(std::min<std::uint64_t>(count / divisor, UINT32_MAX))};
  };
  const auto name = fmt::format(fmt::runtime(pattern), channel);
  return unless_unreadable(chip.template read_number<std::uint64_t>(name).map(in_units),
                           std::nullopt);
}

Result<PowerLimits> read_power_limits(const KeptFiles& chip, std::string_view meter_file) {
  PowerLimits limits;
  for (const auto& [limit, pattern, divisor] :
       {std::tuple{&limits.sustained_mw, "power{}_max", 1000},
        {&limits.sustained_ms, "power{}_max_interval", 1},
        {&limits.burst_mw, "power{}_cap", 1000},
        {&limits.burst_ms, "power{}_cap_interval", 1},
        {&limits.peak_mw, "power{}_crit", 1000},
        {&limits.peak_ma, "curr{}_crit", 1}}) {
    const auto value = read_limit(chip, meter_file, pattern, divisor);
    if (!value) return fail(value.error());
    *limit = *value;
  }
  if (limits.any()) return limits;
  return fail(Cause::unsupported,
              fmt::format("hwmon shows no limits for {}", chip.path(meter_file)));
}

}  // namespace

SensorList<EnergyKind> find_energy_meters(const PciFunction& function, const CardInfo& card,
                                          const SensorLayout& layout) {
  auto meters = find_channels<EnergyKind>(function, layout.energy_channels, "energy",
                                          std::mem_fn(&KeptFiles::read_number<std::uint64_t>));
  if (!meters) return meters;
  for (auto& meter : *meters) {
    meter.bounds = [chip = HwmonChip{function, card.driver}, id = card.device_id]() mutable {
      return read_power_bounds(chip.dir(), id);
    };
  }
  return meters;
}

SensorList<LimitKind> find_power_limits(const PciFunction& function, const SensorLayout& layout) {
  std::vector<HwmonChannel<LimitFacts>> channels;
  for (const auto& [chip, file, scope, tile] : layout.energy_channels) {
    const auto dir = HwmonChip{function, chip}.dir();
    const auto rated = dir ? read_limit(*dir, file, "power{}_rated_max", 1000) : std::nullopt;
    if (!rated) return fail(rated.error());
    channels.push_back({chip, file, {*rated > 0U ? *rated : std::nullopt}, tile});
  }
  return find_channels<LimitKind>(function, channels, "power limits", read_power_limits);
}

SensorList<PlainKind> find_plain_sensors(const PciFunction& function, const PlainKind& kind,
                                         const SensorLayout& layout) {
  const auto hwmon = kind.hwmon;
  auto channels = layout.plain_channels;
  std::erase_if(channels, [&](const auto& one) { return !one.file.starts_with(hwmon.prefix); });
  const auto read_file = [hwmon](const KeptFiles& chip, std::string_view file) {
    return chip.read(file, [](std::string_view text) { return parse_number<std::int32_t>(text); })
        .map([&](std::int32_t count) { return count / hwmon.counts_per_unit; });
  };
  return find_channels<PlainKind>(function, channels, kind.name, read_file);
}

}  // namespace zes::sysfs
