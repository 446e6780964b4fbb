#include "zes-top/source/totals_reader.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/text.hpp"

namespace zes::top {
namespace {

bool is_physical(zes_engine_group_t type) {
  return type == ZES_ENGINE_GROUP_RENDER_SINGLE || type == ZES_ENGINE_GROUP_COPY_SINGLE ||
         type == ZES_ENGINE_GROUP_MEDIA_CODEC_SINGLE ||
         type == ZES_ENGINE_GROUP_MEDIA_DECODE_SINGLE ||
         type == ZES_ENGINE_GROUP_MEDIA_ENHANCEMENT_SINGLE ||
         type == ZES_ENGINE_GROUP_COMPUTE_SINGLE;
}

Error vf_has_gone() { return {Cause::unavailable, "a VF was disabled in mid-reading"}; }

}  // namespace

std::uint64_t TotalsReader::Reading::advance(Reading next, std::uint64_t moment) {
  const auto last = std::exchange(*this, next);
  if (timestamp_us <= moment || last.timestamp_us == 0 || last.timestamp_us > moment) return value;
  const double late = static_cast<double>(timestamp_us - moment) /
                      static_cast<double>(timestamp_us - last.timestamp_us);
  return value - std::llround(late * static_cast<double>(value - last.value));
}

Result<std::vector<EngineId>> TotalsReader::engines(DeviceLink& link) {
  if (!ids_.empty()) return ids_;
  std::vector<zes_engine_handle_t> handles;
  auto result = enumerate(handles, [&](std::uint32_t* count, zes_engine_handle_t* out) {
    return link.api().Device.pfnEnumEngineGroups(link.handle(), count, out);
  });
  if (result == ZE_RESULT_SUCCESS && handles.empty()) result = ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
  if (result != ZE_RESULT_SUCCESS) return link.failure(result, ZES_SHIM_TOPIC_ENGINE_ACTIVITY);

  engines_.clear();
  std::vector<EngineId> ids;
  for (auto* handle : handles) {
    zes_engine_properties_t properties{.stype = ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES};
    result = link.api().Engine.pfnGetProperties(handle, &properties);
    if (result != ZE_RESULT_SUCCESS) return link.failure(result, ZES_SHIM_TOPIC_ENGINE_ACTIVITY);
    if (!is_physical(properties.type)) continue;

    zes_shim_engine_t engine{.size = sizeof engine};
    result =
        link.sysman().get_engine(link.address(), static_cast<std::uint32_t>(ids.size()), &engine);
    if (result != ZE_RESULT_SUCCESS) return link.failure(result, ZES_SHIM_TOPIC_ENGINE_ACTIVITY);
    auto id = EngineId::parse(engine.name);
    if (!id) return fail(Cause::unsupported, "unknown engine " + printable(engine.name));
    id->tile = engine.tile;
    ids.push_back(*id);
    engines_.push_back({handle});
  }
  return ids_ = std::move(ids);
}

Result<Totals> TotalsReader::read(DeviceLink& link, const Result<std::size_t>& functions) {
  Totals totals{.entitled_us = not_asked_for()};
  is_calm_ = true;
  for (auto& engine : engines_) {
    zes_engine_stats_t stats{};
    const auto result = link.api().Engine.pfnGetActivity(engine.handle, &stats);
    if (result != ZE_RESULT_SUCCESS) return link.failure(result, ZES_SHIM_TOPIC_ENGINE_ACTIVITY);
    if (totals.busy_us.empty()) totals.timestamp_us = stats.timestamp;
    const auto passed_us = stats.timestamp - engine.busy.timestamp_us;
    is_calm_ &= passed_us < 1'500'000 && 2 * (stats.activeTime - engine.busy.value) < passed_us;
    totals.busy_us.push_back(
        engine.busy.advance({stats.activeTime, stats.timestamp}, totals.timestamp_us));
  }
  const auto by_function =
      functions.and_then([&](auto count) { return read_functions(link, count, totals); });
  if (by_function) return totals;
  totals.function_busy_us = fail(by_function.error());
  totals.stuck_us.clear();
  if (!functions) totals.entitled_us = totals.function_busy_us;
  return totals;
}

Result<> TotalsReader::read_functions(DeviceLink& link, std::size_t functions, Totals& totals) {
  const auto moment_us = totals.timestamp_us;
  std::vector<zes_engine_stats_t> row(functions);
  for (std::size_t index = 0; index < engines_.size(); ++index) {
    auto& engine = engines_[index];
    auto count = static_cast<std::uint32_t>(functions);
    const auto result = link.api().Engine.pfnGetActivityExt(engine.handle, &count, row.data());
    if (result != ZE_RESULT_SUCCESS) return link.failure(result, ZES_SHIM_TOPIC_VF_ACTIVITY);
    if (count != functions) return fail(vf_has_gone());

    engine.function_busy.resize(functions);
    auto& busy_us = totals.function_busy_us->emplace_back(functions);
    for (std::size_t function = 0; function < functions; ++function) {
      const auto [active_us, timestamp_us] = row[function];
      busy_us[function] =
          engine.function_busy[function].advance({active_us, timestamp_us}, moment_us);
      if (timestamp_us >= moment_us) continue;
      // A function's timestamp falls behind while its counter is stuck (N1).
      totals.stuck_us.resize(engines_.size(), std::vector<std::uint64_t>(functions));
      totals.stuck_us[index][function] = moment_us - timestamp_us;
    }
  }
  return {};
}

// An attempt that fails may have opened hundreds of counters, so the next one waits.
Result<FunctionTimes> TotalsReader::read_entitlements(DeviceLink& link, const Totals& totals) {
  if (entitlement_error_ && Clock::now() < entitlement_retry_) return fail(*entitlement_error_);

  const auto moment_us = totals.timestamp_us;
  FunctionTimes times = *totals.function_busy_us;
  std::vector<zes_shim_entitlement_t> found;
  for (std::uint32_t engine = 0; engine < times.size(); ++engine) {
    auto& row = times[engine];
    auto count = static_cast<std::uint32_t>(row.size());
    found.assign(count, {.size = sizeof found[0]});
    const auto result =
        link.sysman().get_entitlements(link.address(), engine, &count, found.data());
    if (result != ZE_RESULT_SUCCESS) {
      entitlement_error_ = link.sysman().why(result, ZES_SHIM_TOPIC_ENTITLEMENT, link.address());
      entitlement_retry_ = Clock::now() + refresh_period;
      return fail(*entitlement_error_);
    }
    if (count != row.size()) return fail(vf_has_gone());

    // An entitlement has no timestamp. A newer busy time shows that the kernel was read again.
    zes_engine_stats_t now{.timestamp = moment_us};
    if (!std::ranges::equal(found, row, {}, &zes_shim_entitlement_t::active_us))
      link.api().Engine.pfnGetActivity(engines_[engine].handle, &now);
    auto& readings = engines_[engine].entitled;
    readings.resize(count);
    for (std::uint32_t function = 0; function < count; ++function) {
      row[function] =
          readings[function].advance({found[function].entitled_us, now.timestamp}, moment_us);
    }
  }
  return times;
}

}  // namespace zes::top
