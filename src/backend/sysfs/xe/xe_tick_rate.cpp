#include "backend/sysfs/xe/xe_tick_rate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "backend/sysfs/perf/rate_gauge.hpp"
#include "backend/sysfs/xe/xe_mirror.hpp"
#include "backend/sysfs/xe/xe_profile.hpp"
#include "support/log.hpp"

namespace zes::sysfs {
namespace {

// Under the 4.2% between the closest two clocks, and over the 3.3% that the totals can gain from
// another program that reads them a thousand times a second.
constexpr double clearly_faster = 1.035;
constexpr std::chrono::minutes longest_pause{5};

std::uint32_t tick_rate_of(Rate total) {
  const double hz = std::min(std::round(std::midpoint(total.least, total.most)), 4e9);
  return gt_rate_near(total).value_or(static_cast<std::uint32_t>(hz));
}

std::vector<XeRow> first_row_of_each_gt(std::span<const XeRow> rows) {
  std::vector<XeRow> firsts;
  for (const auto& row : rows) {
    const auto same_gt = [&](const XeRow& other) { return other.engine.gt == row.engine.gt; };
    if (row.functions != 0 && std::ranges::none_of(firsts, same_gt)) firsts.push_back(row);
  }
  return firsts;
}

Result<RateGauge> gauge_totals(const XePmu& pmu, const XeRow& row) {
  return pmu.gauge(xe_counters_of(XeTicks::total, row.engine, row.functions));
}

Error no_tick_rate(const PciFunction& pci, const XeRow& row) {
  const auto reason = fmt::format("xe gives no clock rate for GT {} of {}, nor do its total ticks",
                                  row.engine.gt, pci.address().str());
  if (row.functions == 1 || xe_quanta_are_limited(pci, row.functions)) {
    return {Cause::unavailable, reason + " until the firmware first writes them",
            "allow access to the card's render node, or wait for its first work"};
  }
  return {Cause::unsupported, reason,
          "allow access to the card's render node, or give a function a quantum other than 0"};
}

}  // namespace

XeTickVerdict judge_xe_ticks(const XePmu& pmu, const PciFunction& pci, const XeEngine& engine,
                             std::uint32_t functions, Rate total) {
  using enum XeTickVerdict;
  if (!total.moves()) return still;
  if (is_near(total, engine.clock_hz)) return agree;
  if (!total.is_sharp()) return blurred;
  if (total.least < clearly_faster * engine.clock_hz) return odd;

  const auto vfs = pci.enabled_vfs();
  if (vfs + 1 != functions) return odd;
  if (vfs == 0) return faster;
  const auto mirroring = find_xe_mirroring(pmu, pci, engine, vfs);
  if (mirroring == XeMirroring::found) return mirrored;
  return mirroring == XeMirroring::ruled_out && xe_quanta_are_limited(pci, functions) ? faster
                                                                                      : odd;
}

Result<std::map<std::uint16_t, std::uint32_t>> measure_xe_tick_rates(const XePmu& pmu,
                                                                     const PciFunction& pci,
                                                                     std::span<const XeRow> rows) {
  // All begin before any is waited for, so that the GTs share one window.
  std::vector<std::pair<XeRow, RateGauge>> gauges;
  for (const auto& row : first_row_of_each_gt(rows)) {
    if (row.engine.clock_hz != 0) continue;
    auto gauge = gauge_totals(pmu, row);
    const auto moves = gauge.and_then([](RateGauge& started) { return started.sees_movement(); });
    if (!moves) return fail(moves.error());
    if (!*moves) return fail(no_tick_rate(pci, row));
    gauges.emplace_back(row, std::move(*gauge));
  }

  std::map<std::uint16_t, std::uint32_t> rates_hz;
  for (auto& [row, gauge] : gauges) {
    constexpr int most_windows = 5;
    for (int window = 0; window < most_windows && !rates_hz.contains(row.engine.gt); ++window) {
      const auto total = gauge.measure(least_rate_window * (1 + window)).map(sum_of);
      if (!total) return fail(total.error());
      if (total->moves() && total->is_sharp()) rates_hz[row.engine.gt] = tick_rate_of(*total);
    }
    if (rates_hz.contains(row.engine.gt)) continue;
    return fail(Cause::unavailable, "the machine is too busy to measure the rate of xe's ticks",
                "allow access to the card's render node");
  }
  return rates_hz;
}

XeTickRateCheck::XeTickRateCheck(std::span<const XeRow> rows) : rows_{rows.begin(), rows.end()} {
  for (const auto& row : first_row_of_each_gt(rows)) unsettled_.push_back({row});
}

XeTickRateCheck::Findings XeTickRateCheck::advance(const XePmu& pmu, const PciFunction& pci) {
  Findings findings;
  const bool begins = std::ranges::none_of(unsettled_, [](auto& gt) { return !!gt.gauge; });
  for (auto gt = unsettled_.begin(); gt != unsettled_.end();) {
    const bool settled = (begins || gt->gauge) && advance(*gt, pmu, pci, findings);
    gt = settled ? unsettled_.erase(gt) : gt + 1;
  }

  if (unsettled_.empty()) {
    due_ = Time::max();
  } else if (std::ranges::any_of(unsettled_, [](auto& gt) { return !!gt.gauge; })) {
    const bool confirms = std::ranges::any_of(unsettled_, &Gt::raised);
    due_ = Clock::now() + least_rate_window * (confirms ? 10 : 1);
  } else {
    due_ = Clock::now() + pause_;
    pause_ = std::min<Clock::duration>(4 * pause_, longest_pause);
  }
  return findings;
}

[[gnu::hot]] bool XeTickRateCheck::follow_work(const XePmu& pmu, const RawCounters& active) {
  bool began = false;
  for (auto& gt : unsettled_) {
    for (std::size_t i = 0; gt.still && !gt.followed && i < active.ticks.size(); ++i) {
      if (active.ticks[i] == 0) continue;
      const auto& row = rows_[i / active.functions];
      if (row.engine.gt != gt.row.engine.gt) continue;
      gt = {.row = row, .followed = true};
      if (auto gauge = gauge_totals(pmu, row)) gt.gauge = std::move(*gauge);
      due_ = Clock::now() + least_rate_window;
      began = true;
    }
  }
  return began;
}

bool XeTickRateCheck::advance(Gt& gt, const XePmu& pmu, const PciFunction& pci,
                              Findings& findings) const {
  const auto& [engine, functions] = gt.row;
  if (!gt.gauge) {
    if (auto gauge = gauge_totals(pmu, gt.row)) gt.gauge = std::move(*gauge);
    return !pmu.has_total_ticks();
  }

  using enum XeTickVerdict;
  const auto total = gt.gauge->measure(least_rate_window).map(sum_of);
  const auto verdict = total ? judge_xe_ticks(pmu, pci, engine, functions, *total) : odd;
  log::debug(total ? fmt::format("{}: the total ticks of GT {} run at {:.0f} to {:.0f} Hz",
                                 pci.address().str(), engine.gt, total->least, total->most)
                   : describe(total.error()));
  gt.still = verdict == still;
  // A raised rate is measured once more: totals jump if the firmware gives its frequency late, and
  // lose a little whenever a program opens counters.
  if (verdict == faster) {
    findings.rates_hz[engine.gt] = tick_rate_of(*total);
    return std::exchange(gt.raised, true);
  }
  if (verdict != blurred && std::exchange(gt.raised, false))
    findings.rates_hz[engine.gt] = engine.clock_hz;
  if (verdict == agree) return true;
  if (verdict == mirrored) return findings.mirrored = true;
  if (verdict == odd || Clock::now() > retry_at_once_until_) gt.gauge.reset();
  return false;
}

}  // namespace zes::sysfs
