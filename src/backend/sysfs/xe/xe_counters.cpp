#include "backend/sysfs/xe/xe_counters.hpp"

#include <algorithm>

namespace zes::sysfs {

Result<XeCounters> XeCounters::open(const XePmu& pmu, XeTicks ticks, std::span<const XeRow> rows,
                                    std::uint32_t functions) {
  std::vector<XeCounter> wanted;
  for (const auto& row : rows) {
    std::ranges::copy(xe_counters_of(ticks, row.engine, row.functions), back_inserter(wanted));
  }
  auto counters = pmu.open(wanted, functions);
  if (!counters) return fail(counters.error());
  return XeCounters{std::move(*counters), rows, functions};
}

XeCounters::XeCounters(PerfCounters counters, std::span<const XeRow> rows, std::uint32_t functions)
    : counters_{std::move(counters)}, rows_{rows.begin(), rows.end()}, functions_{functions} {
  const auto differs = [&](const XeRow& row) { return row.functions != functions; };
  if (std::ranges::any_of(rows, differs)) uneven_.resize(counters_.size());
}

[[gnu::hot]] Result<> XeCounters::read(RawCounters& out) {
  out.functions = functions_;
  out.ticks.resize(rows_.size() * functions_);
  if (uneven_.empty()) return counters_.read(out.ticks);

  if (auto done = counters_.read(uneven_); !done) return done;
  std::ranges::fill(out.ticks, 0);
  auto value = uneven_.begin();
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    for (std::uint32_t function = 0; function < rows_[row].functions; ++function) {
      out.ticks[row * functions_ + function % functions_] += *value++;
    }
  }
  return {};
}

}  // namespace zes::sysfs
