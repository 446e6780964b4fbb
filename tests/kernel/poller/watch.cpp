#include "kernel/poller/watch.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

namespace zes::poller {
namespace {

// More than any list of the stand-in's. One call, with no count query, cannot race with a change.
constexpr std::uint32_t room = 64;
constexpr std::size_t most_faults = 10;
// In less, being preempted between a read and its timestamp would distort a share.
constexpr std::uint64_t shortest_share_us = 10'000;

template <typename Item, typename Call, typename Parent>
ze_result_t fetch(Call call, Parent parent, std::vector<Item>& items) {
  std::array<Item, room> found{};
  auto count = room;
  const auto result = call(parent, &count, found.data());
  if (result == ZE_RESULT_SUCCESS) items.assign(found.begin(), found.begin() + count);
  return result;
}

}  // namespace

double share_between(const zes_engine_stats_t& before, const zes_engine_stats_t& after) {
  return static_cast<double>(after.activeTime - before.activeTime) /
         static_cast<double>(after.timestamp - before.timestamp);
}

Sweep Watch::sweep() {
  Sweep sweep{.totals = read_totals(), .functions = read_functions(), .vfs = read_vfs()};
  if (!engines_.empty()) {
    auto& [result, value] = sweep.function_count;
    result = zesEngineGetActivityExt(engines_[0], &value, nullptr);
  }
  sweep.vf_count = find_vfs();

  note_extremes(sweep.totals);
  check_steps("zesEngineGetActivity", sweep.totals, last_totals_);
  check_steps("zesEngineGetActivityExt", sweep.functions, last_functions_);
  check_steps("the VF engine call", sweep.vfs, last_vfs_);
  return sweep;
}

void Watch::add_fault(std::string fault) {
  if (findings_.faults.size() < most_faults) findings_.faults.push_back(std::move(fault));
}

Findings Watch::take_findings() { return std::exchange(findings_, {}); }

Table Watch::read_totals() {
  if (engines_.empty()) {
    const auto result = fetch(zesDeviceEnumEngineGroups, device_, engines_);
    if (result != ZE_RESULT_SUCCESS) return {result};
  }
  Row row(engines_.size());
  for (std::size_t i = 0; i < row.size(); ++i) {
    const auto result = zesEngineGetActivity(engines_[i], &row[i]);
    if (result != ZE_RESULT_SUCCESS) return {result};
  }
  return {.rows = {row}};
}

Table Watch::read_functions() const {
  Table table;
  for (auto* engine : engines_) {
    table.result = fetch(zesEngineGetActivityExt, engine, table.rows.emplace_back());
    if (table.result != ZE_RESULT_SUCCESS) break;
  }
  return table;
}

Table Watch::read_vfs() const {
  Table table;
  for (auto* vf : vfs_) {
    std::vector<zes_vf_util_engine_exp2_t> engines;
    table.result = fetch(zesVFManagementGetVFEngineUtilizationExp2, vf, engines);
    if (table.result != ZE_RESULT_SUCCESS) break;
    auto& row = table.rows.emplace_back();
    for (const auto& engine : engines) {
      row.push_back({engine.activeCounterValue, engine.samplingCounterValue});
    }
  }
  return table;
}

Count Watch::find_vfs() {
  std::vector<zes_vf_handle_t> enabled;
  const auto result = fetch(zesDeviceEnumEnabledVFExp, device_, enabled);
  const auto [now, known] = std::ranges::mismatch(enabled, vfs_);
  if (now != enabled.end() && known != vfs_.end()) add_fault("a VF got another handle");
  if (enabled.size() > vfs_.size()) vfs_ = enabled;
  return {result, static_cast<std::uint32_t>(enabled.size())};
}

void Watch::note_extremes(const Table& totals) {
  if (totals.rows.empty() || last_totals_.empty()) return;
  for (std::size_t i = 0; i < engines_.size(); ++i) {
    const auto& before = last_totals_[0][i];
    const auto& after = totals.rows[0][i];
    if (after.timestamp < before.timestamp + shortest_share_us) continue;
    findings_.highest_share = std::max(findings_.highest_share, share_between(before, after));
    findings_.lowest_share = std::min(findings_.lowest_share, share_between(before, after));
  }
}

// N5. A counter's last value outlives errors and the disabling of its VF.
void Watch::check_steps(const char* call, const Table& table, std::vector<Row>& last) {
  last.resize(std::max(last.size(), table.rows.size()));
  for (std::size_t row = 0; row < table.rows.size(); ++row) {
    last[row].resize(std::max(last[row].size(), table.rows[row].size()));
    for (std::size_t i = 0; i < table.rows[row].size(); ++i) {
      const auto after = table.rows[row][i];
      const auto before = std::exchange(last[row][i], after);
      const bool fell = after.activeTime < before.activeTime || after.timestamp < before.timestamp;
      if (!fell && after.activeTime - before.activeTime <= after.timestamp - before.timestamp) {
        continue;
      }
      add_fault(fmt::format("{} in {} [{}][{}]: {} at {}, then {} at {}",
                            fell ? "a negative step" : "a spike", call, row, i, before.activeTime,
                            before.timestamp, after.activeTime, after.timestamp));
    }
  }
}

}  // namespace zes::poller
