// The calls on engine and VF handles, each of which goes to the side that made the handle.
//
// The vendor never sees the loader's copy of these two tables: an entry that is newer than our
// headers must stay null, or it would be called with our handles.

#include "icd/abi.hpp"
#include "icd/entry.hpp"
#include "icd/overlay/overlay.hpp"

namespace zes::icd::overlay {
namespace {

using EngineTable = zes_engine_dditable_t;
using VfTable = zes_vf_management_exp_dditable_t;

template <typename Entry>
Entry entry_in(const zes_dditable_t& side, Entry EngineTable::*entry) {
  return side.Engine.*entry;
}

template <typename Entry>
Entry entry_in(const zes_dditable_t& side, Entry VfTable::*entry) {
  return side.VFManagementExp.*entry;
}

template <auto Member, typename Routed, typename... Rest>
ze_result_t route(Routed handle, Rest... rest) {
  if (handle == nullptr) return ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
  const auto& overlay = *state();
  if (void* object = overlay.handles.object_of(handle)) {
    return entry_in(overlay.own, Member)(static_cast<Routed>(object), rest...);
  }
  return call_vendor(entry_in(overlay.vendor, Member), handle, rest...);
}

template <auto... Members, typename Table>
void route_entries(Table& table) {
  ((table.*Members = route<Members>), ...);
}

// Our rows are the physical engines, as without the overlay, and then a copy for each view.
ze_result_t vf_rows_with_views(zes_vf_handle_t handle, uint32_t* count,
                               zes_vf_util_engine_exp2_t* rows) {
  const bool counting = count == nullptr || asks_for_count(*count, rows);
  const uint32_t room = counting ? 0 : *count;
  const auto result = route<&VfTable::pfnGetVFEngineUtilizationExp2>(handle, count, rows);
  auto* ours = static_cast<zes_vf_handle_t>(state()->handles.object_of(handle));
  if (result != ZE_RESULT_SUCCESS || ours == nullptr) return result;

  // The call above found the engines, so this cannot fail.
  const auto& engines = **from_handle(ours).device->engines();
  for_each_view(engines, [&](uint32_t video, zes_engine_group_t type) {
    if (counting) {
      ++*count;
    } else if (*count < room) {
      auto& row = rows[(*count)++];
      row.vfEngineType = type;
      row.activeCounterValue = rows[video].activeCounterValue;
      row.samplingCounterValue = rows[video].samplingCounterValue;
    }
  });
  return result;
}

ze_result_t check_vendor() {
  return guarded([] { return state() ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNINITIALIZED; });
}

}  // namespace

ze_result_t get_table(const char* /*getter*/, Version version, EngineTable* table) {
  if (const auto usable = check_vendor(); usable != ZE_RESULT_SUCCESS) return usable;
  route_entries<&EngineTable::pfnGetProperties, &EngineTable::pfnGetActivity>(*table);
  if (version >= ZE_API_VERSION_1_7) route_entries<&EngineTable::pfnGetActivityExt>(*table);
  return ZE_RESULT_SUCCESS;
}

ze_result_t get_table(const char* /*getter*/, Version version, VfTable* table) {
  if (const auto usable = check_vendor(); usable != ZE_RESULT_SUCCESS) return usable;
  if (version >= ZE_API_VERSION_1_9) {
    route_entries<&VfTable::pfnGetVFPropertiesExp, &VfTable::pfnGetVFMemoryUtilizationExp,
                  &VfTable::pfnGetVFEngineUtilizationExp, &VfTable::pfnSetVFTelemetryModeExp,
                  &VfTable::pfnSetVFTelemetrySamplingIntervalExp>(*table);
  }
  if (version >= ZE_API_VERSION_1_10) {
    route_entries<&VfTable::pfnGetVFCapabilitiesExp, &VfTable::pfnGetVFMemoryUtilizationExp2>(
        *table);
    table->pfnGetVFEngineUtilizationExp2 = vf_rows_with_views;
  }
  if (version >= ZE_API_VERSION_1_12) route_entries<&VfTable::pfnGetVFCapabilitiesExp2>(*table);
  return ZE_RESULT_SUCCESS;
}

}  // namespace zes::icd::overlay
