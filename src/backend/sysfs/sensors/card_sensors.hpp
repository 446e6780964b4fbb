#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/sysfs/host.hpp"
#include "backend/sysfs/pci_function.hpp"
#include "backend/sysfs/render_node.hpp"
#include "support/card.hpp"
#include "support/sensors.hpp"

// A card's sensors under any kernel driver, which only tells where they are.
namespace zes::sysfs {

// Names in a GT's folder. Frequencies are in MHz.
struct ClockFiles {
  std::string_view actual;
  std::string_view requested;
  std::string_view efficient;
  std::string_view lowest;
  std::string_view highest;
  std::string_view floor;  // this and the next can be set
  std::string_view ceiling;
  std::string_view throttled;
  std::string_view reason_prefix;
};

struct GtFolder {
  std::function<Result<Dir>()> find;  // a rebind can move it
  std::uint32_t tile = 0;
  bool media = false;
};

// A number in a file, which counts in units of so many microseconds.
struct TimeFile {
  std::string_view name;
  std::uint64_t unit_us;
};

// Names in the folder of an engine or a class of engines, and again in its .defaults.
struct SchedulerFiles {
  TimeFile timeslice;
  TimeFile preempt_timeout;
  TimeFile watchdog;
};

struct SchedulerFolder {
  std::function<Result<Dir>()> find;  // as for a GT
  std::optional<std::uint32_t> tile;
  EngineClass engine_class;
};

struct MemoryRegion {
  MemoryFacts facts;
  std::optional<std::uint64_t> used_bytes;  // none: the driver does not track it
};

// It wakes the card, and lists VRAM in the order of its tiles. It closes the render node again,
// since whoever holds that is one of the card's clients.
using RegionQuery = Result<std::vector<MemoryRegion>>(const Host&, const PciFunction&);

// A file that the card may have. Both drivers offer hwmon for discrete cards only.
template <typename Facts>
struct HwmonChannel {
  std::string chip;  // the hwmon device's name
  std::string_view file;
  Facts facts;
  std::optional<std::uint32_t> tile;
};

// Where a kernel driver shows a card's sensors. Each list is in the order of their handles.
struct SensorLayout {
  Result<std::vector<GtFolder>> (*find_gts)(const PciFunction&, const CardInfo&);
  const ClockFiles* clock_files;
  RegionQuery* query_regions;
  std::vector<HwmonChannel<EnergyScope>> energy_channels;
  std::vector<HwmonChannel<Site>> plain_channels;  // the prefix of its file tells each one's kind
  // The folders where a scheduler may be.
  Result<std::vector<SchedulerFolder>> (*find_schedulers)(const PciFunction&, const CardInfo&);
  const SchedulerFiles* scheduler_files;
  bool (*is_wedged)(const RenderNode&);  // it wakes the card
};

// It reads nothing yet. Finding the sensors, and reading any of them, can wake the card.
Sensors make_sensors(const Host& host, const PciFunction& function, const CardInfo& card,
                     const SensorLayout& layout);

// The N of each entry "prefixN", in rising order.
Result<std::vector<std::uint32_t>> numbered_entries(const Dir& dir, std::string_view prefix);

// gt_clocks.cpp: a clock and its range for each GT.
SensorList<RangeKind> find_clock_ranges(const PciFunction& function, const CardInfo& card,
                                        const SensorLayout& layout);
SensorList<ClockKind> find_clocks(const PciFunction& function, const CardInfo& card,
                                  const SensorLayout& layout);

// hwmon.cpp: a sensor for each of the layout's channels that the card has.
SensorList<EnergyKind> find_energy_meters(const PciFunction& function, const CardInfo& card,
                                          const SensorLayout& layout);
SensorList<LimitKind> find_power_limits(const PciFunction& function, const SensorLayout& layout);
SensorList<PlainKind> find_plain_sensors(const PciFunction& function, const PlainKind& kind,
                                         const SensorLayout& layout);

// rapl.cpp: the meter that the processor keeps for its graphics.
SensorList<EnergyKind> find_graphics_meter(const Host& host);

// schedulers.cpp
SensorList<SchedulerKind> find_schedulers(const PciFunction& function, const CardInfo& card,
                                          const SensorLayout& layout);

}  // namespace zes::sysfs
