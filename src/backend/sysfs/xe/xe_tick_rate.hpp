#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "backend/sysfs/xe/xe_counters.hpp"

// How fast a GT's ticks run. xe reports a reference clock, but its counters run at a rate that the
// firmware supplies. The functions' total ticks tell that rate, as far as they add up to the time.
namespace zes::sysfs {

// What a GT's summed total ticks say of the rate that is assumed for it.
enum class XeTickVerdict : std::uint8_t {
  agree,
  blurred,   // the measurement is too wide to tell
  still,     // the firmware has not written yet, or entitles nobody to anything
  faster,    // only a faster clock explains them
  mirrored,  // the firmware refuses to count per function
  odd,       // a wrong rate and entitlements that do not add up look alike
};

// `total` is the sum over the first `functions`, measured for at least `least_rate_window`.
XeTickVerdict judge_xe_ticks(const XePmu& pmu, const PciFunction& pci, const XeEngine& engine,
                             std::uint32_t functions, Rate total);

// The rates of the GTs of `rows`, by GT, for a card that reports none. It sleeps for the windows.
Result<std::map<std::uint16_t, std::uint32_t>> measure_xe_tick_rates(const XePmu& pmu,
                                                                     const PciFunction& pci,
                                                                     std::span<const XeRow> rows);

// Checks each GT's rate from one ordinary read of the counters to a later one, so that nobody
// waits for it. It holds descriptors only in between, and comes back to a GT that it cannot settle.
class XeTickRateCheck {
 public:
  struct Findings {
    std::map<std::uint16_t, std::uint32_t> rates_hz;  // by GT, where they change
    bool mirrored = false;
  };

  explicit XeTickRateCheck(std::span<const XeRow> rows);

  bool is_due() const { return due_ != Time::max() && Clock::now() >= due_; }

  // Failures only put the check off.
  Findings advance(const XePmu& pmu, const PciFunction& pci);

  // The firmware may write an engine's record only once it works. So a GT whose totals stand still
  // is checked anew, once, on an engine whose `active` ticks have moved. True if that began now.
  bool follow_work(const XePmu& pmu, const RawCounters& active);

 private:
  struct Gt {
    XeRow row;  // whose totals are measured
    std::optional<RateGauge> gauge;
    bool raised = false;
    bool still = false;  // at the latest look
    bool followed = false;
  };

  // True if the GT is settled.
  bool advance(Gt& gt, const XePmu& pmu, const PciFunction& pci, Findings& findings) const;

  std::vector<XeRow> rows_;
  std::vector<Gt> unsettled_;
  Time due_ = Time::min();
  // Until then, totals that stand still or are blurred are measured again without a pause.
  Time retry_at_once_until_ = Clock::now() + std::chrono::seconds{5};
  Clock::duration pause_ = std::chrono::seconds{10};
};

}  // namespace zes::sysfs
