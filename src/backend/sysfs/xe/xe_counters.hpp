#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/sysfs/xe/xe_pmu.hpp"

namespace zes::sysfs {

// One engine's row of a reading.
struct XeRow {
  XeEngine engine;
  // How many functions, from 0, make up the whole engine. None if it was switched off.
  std::uint32_t functions = 0;
};

// The running counters of a card, of one kind of ticks.
class XeCounters {
 public:
  // A reading has `functions` for each row. If that is 1, it is the sum of the row's own.
  static Result<XeCounters> open(const XePmu& pmu, XeTicks ticks, std::span<const XeRow> rows,
                                 std::uint32_t functions);

  // Fills `functions` and `ticks`.
  Result<> read(RawCounters& out);

 private:
  XeCounters(PerfCounters counters, std::span<const XeRow> rows, std::uint32_t functions);

  PerfCounters counters_;
  std::vector<XeRow> rows_;
  std::uint32_t functions_;
  std::vector<std::uint64_t> uneven_;  // empty when the counters are laid out as a reading is
};

// A card's total ticks. Each read of one adds to it (see `least_rate_window`), for all programs, so
// they are read at most ten times a second. In between they go on at their last rate, which only
// a change of the quanta alters.
class XeEntitlements {
 public:
  explicit XeEntitlements(XeCounters totals) : totals_{std::move(totals)} {}

  // As XeCounters::read. No count falls.
  Result<> read(RawCounters& out);

 private:
  Result<> read_kernel();

  XeCounters totals_;
  RawCounters last_;  // that the kernel gave
  Time due_ = Time::min();
  std::vector<double> ticks_per_second_;  // of each counter, up to `last_`
  std::vector<std::uint64_t> given_;
};

}  // namespace zes::sysfs
