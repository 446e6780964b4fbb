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

Result<> XeEntitlements::read(RawCounters& out) {
  if (Clock::now() >= due_) {
    if (auto done = read_kernel(); !done) return done;
  }
  const std::chrono::duration<double> age = Clock::now() - last_.taken;
  for (std::size_t i = 0; i < given_.size(); ++i) {
    const auto ticks =
        last_.ticks[i] + static_cast<std::uint64_t>(age.count() * ticks_per_second_[i]);
    given_[i] = std::max(given_[i], ticks);
  }
  out.functions = last_.functions;
  out.ticks = given_;
  return {};
}

Result<> XeEntitlements::read_kernel() {
  constexpr std::chrono::milliseconds period{100};
  const auto before = last_;
  if (auto done = totals_.read(last_); !done) return done;
  last_.taken = Clock::now();
  due_ = last_.taken + (given_.empty() ? least_rate_window : period);

  given_.resize(last_.ticks.size());
  ticks_per_second_.resize(last_.ticks.size());
  const std::chrono::duration<double> window = last_.taken - before.taken;
  for (std::size_t i = 0; i < before.ticks.size(); ++i) {
    const auto step = static_cast<std::int64_t>(last_.ticks[i] - before.ticks[i]);
    ticks_per_second_[i] = std::max(0.0, static_cast<double>(step)) / window.count();
    if (step < 0) given_[i] = 0;  // a jump, which the layer above passes over
  }
  return {};
}

}  // namespace zes::sysfs
