// The least that a driver can do for bench_client on a card with 9 engines and 7 VFs: one group
// read a millisecond, handed on raw. It has no lock, no check and no arithmetic, and keeps no
// promise.

#include <level_zero/zes_ddi.h>

#include "bare_group.hpp"
#include "pace.hpp"

namespace zes::bench {
namespace {

constexpr std::uint32_t engines = 9;
constexpr std::uint32_t engine_handles = 14;
constexpr std::uint32_t vfs = 7;

BareGroup* group;
std::uint64_t read_at_us;

std::uint64_t refresh() {
  const auto now = std::chrono::floor<std::chrono::microseconds>(Clock::now().time_since_epoch());
  if (now.count() - read_at_us < 1000) return read_at_us;
  group->read();
  return read_at_us = now.count();
}

// A handle is its number, from 1.
template <std::uint32_t Count, typename Handle>
ze_result_t list(std::uint32_t* count, Handle* handles) {
  for (std::uintptr_t number = 1; handles != nullptr && number <= Count; ++number) {
    handles[number - 1] = reinterpret_cast<Handle>(number);
  }
  *count = Count;
  return ZE_RESULT_SUCCESS;
}

template <std::uint32_t Count, typename Parent, typename Handle>
ze_result_t list_in(Parent /*parent*/, std::uint32_t* count, Handle* handles) {
  return list<Count>(count, handles);
}

ze_result_t init(zes_init_flags_t /*flags*/) {
  if (group == nullptr) group = new BareGroup{std::size_t{engines} * (vfs + 1)};
  return ZE_RESULT_SUCCESS;
}

ze_result_t activity(zes_engine_handle_t engine, zes_engine_stats_t* stats) {
  stats->timestamp = refresh();
  stats->activeTime = group->value(reinterpret_cast<std::uintptr_t>(engine));
  return ZE_RESULT_SUCCESS;
}

ze_result_t vf_activity(zes_vf_handle_t vf, std::uint32_t* count, zes_vf_util_engine_exp2_t* rows) {
  *count = engines;
  const auto timestamp = refresh();
  for (std::size_t row = 0; rows != nullptr && row < engines; ++row) {
    rows[row].samplingCounterValue = timestamp;
    rows[row].activeCounterValue =
        group->value(row * (vfs + 1) + reinterpret_cast<std::uintptr_t>(vf));
  }
  return ZE_RESULT_SUCCESS;
}

}  // namespace
}  // namespace zes::bench

// From 1.29, the loader is content with these six.
#define GETTER(name, Table, assignments)                                                \
  ze_result_t name(ze_api_version_t /*version*/, std::add_pointer_t<Table> pDdiTable) { \
    using namespace zes::bench;                                                         \
    auto& table = *pDdiTable;                                                           \
    assignments;                                                                        \
    return ZE_RESULT_SUCCESS;                                                           \
  }

GETTER(zesGetGlobalProcAddrTable, zes_global_dditable_t, table.pfnInit = init)
GETTER(zesGetDriverProcAddrTable, zes_driver_dditable_t, table.pfnGet = list<1>)
GETTER(zesGetDeviceProcAddrTable, zes_device_dditable_t,
       (table.pfnGet = list_in<1>, table.pfnEnumEngineGroups = list_in<engine_handles>))
GETTER(zesGetDeviceExpProcAddrTable, zes_device_exp_dditable_t,
       table.pfnEnumEnabledVFExp = list_in<vfs>)
GETTER(zesGetEngineProcAddrTable, zes_engine_dditable_t, table.pfnGetActivity = activity)
GETTER(zesGetVFManagementExpProcAddrTable, zes_vf_management_exp_dditable_t,
       table.pfnGetVFEngineUtilizationExp2 = vf_activity)
