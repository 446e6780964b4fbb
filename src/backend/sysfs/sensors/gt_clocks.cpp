#include "backend/sysfs/sensors/gt_clocks.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "support/log.hpp"

namespace zes::sysfs {
namespace {

// Names in a GT's folder. Frequencies are in MHz.
struct ClockFiles {
  std::string_view actual;
  std::string_view requested;
  std::string_view efficient;
  std::string_view lowest;
  std::string_view highest;
  std::string_view throttled;
  std::string_view reason_prefix;
};

constexpr ClockFiles xe_clock_files{.actual = "freq0/act_freq",
                                    .requested = "freq0/cur_freq",
                                    .efficient = "freq0/rpe_freq",
                                    .lowest = "freq0/rpn_freq",
                                    .highest = "freq0/rp0_freq",
                                    .throttled = "freq0/throttle/status",
                                    .reason_prefix = "freq0/throttle/reason_"};

constexpr ClockFiles i915_clock_files{.actual = "rps_act_freq_mhz",
                                      .requested = "rps_cur_freq_mhz",
                                      .efficient = "rps_RP1_freq_mhz",
                                      .lowest = "rps_RPn_freq_mhz",
                                      .highest = "rps_RP0_freq_mhz",
                                      .throttled = "throttle_reason_status",
                                      .reason_prefix = "throttle_reason_"};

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

struct GtFolder {
  std::function<Result<Dir>()> find;
  std::uint32_t tile = 0;
  bool media = false;
};

Result<std::vector<ClockSensor>> clocks_of(const PciFunction& function,
                                           const std::vector<GtFolder>& gts,
                                           const ClockFiles& files) {
  std::vector<ClockSensor> clocks;
  for (const auto& gt : gts) {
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

// The N of each entry "prefixN", in rising order.
Result<std::vector<std::uint32_t>> numbered_entries(const Dir& dir, std::string_view prefix) {
  return unless_unreadable(dir.list(), {}).map([&](const std::vector<std::string>& names) {
    std::vector<std::uint32_t> numbers;
    for (const std::string_view name : names) {
      if (!name.starts_with(prefix)) continue;
      const auto number = parse_number<std::uint32_t>(name.substr(prefix.size()));
      if (number) numbers.push_back(*number);
    }
    std::ranges::sort(numbers);
    return numbers;
  });
}

// The number of the card node can change with a rebind.
Result<Dir> find_i915_gts(const PciFunction& function) {
  const auto drm = function.dir() / "drm";
  const auto cards = numbered_entries(drm, "card");
  if (!cards) return fail(cards.error());
  if (!cards->empty()) return drm / fmt::format("card{}/gt", cards->front());
  return fail(Cause::unsupported, fmt::format("{} has no card node", function.address().str()));
}

}  // namespace

Result<std::vector<ClockSensor>> find_xe_clocks(const PciFunction& function) {
  const auto tiles = numbered_entries(function.dir(), "tile");
  if (!tiles) return fail(tiles.error());
  std::vector<GtFolder> gts;
  for (const auto tile : *tiles) {
    const auto dir = function.dir() / fmt::format("tile{}", tile);
    const auto numbers = numbered_entries(dir, "gt");
    if (!numbers) return fail(numbers.error());
    // A tile's second GT is its media GT.
    for (const auto gt : *numbers) {
      const auto find = [dir, gt] { return dir / fmt::format("gt{}", gt); };
      gts.push_back({find, tile, gt != numbers->front()});
    }
  }
  return clocks_of(function, gts, xe_clock_files);
}

Result<std::vector<ClockSensor>> find_i915_clocks(const PciFunction& function,
                                                  std::uint32_t tiles) {
  const auto dir = find_i915_gts(function);
  if (!dir) return fail(dir.error());
  const auto numbers = numbered_entries(*dir, "gt");
  if (!numbers) return fail(numbers.error());

  std::vector<GtFolder> gts;
  for (const auto gt : *numbers) {
    const auto find = [function, name = fmt::format("gt{}", gt)] {
      return find_i915_gts(function).map([&](const Dir& parent) { return parent / name; });
    };
    // Under i915 a card has either one GT for each tile, or one tile with a media GT.
    gts.push_back({find, gt < tiles ? gt : 0, gt >= tiles});
  }
  return clocks_of(function, gts, i915_clock_files);
}

}  // namespace zes::sysfs
