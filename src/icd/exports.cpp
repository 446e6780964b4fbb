// The library's only exports: a getter for every table of API 1.12. Loaders drop a driver that
// lacks one or fails in one, so the tables that we leave empty succeed too.

#include <level_zero/zet_ddi.h>

#include "icd/tables.hpp"

namespace zes::icd {
namespace {

template <typename Table>
ze_result_t check_request(Version version, const Table* table) {
  if (table == nullptr) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  // Newer loaders ask for newer minor versions, and must not be refused.
  return ZE_MAJOR_VERSION(version) == 1 ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
}

template <typename Table>
ze_result_t get_table(Version version, Table* table) {
  const auto checked = check_request(version, table);
  if (checked == ZE_RESULT_SUCCESS) fill_table(*table, version);
  return checked;
}

template <typename Getter>
struct TableOf;

template <typename Table>
struct TableOf<ze_result_t(Version, Table*)> {
  using Type = Table;
};

}  // namespace
}  // namespace zes::icd

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#define ZES_GETTER(name, answer)                                                               \
  ze_result_t name(ze_api_version_t version, zes::icd::TableOf<decltype(name)>::Type* table) { \
    return zes::icd::answer(version, table);                                                   \
  }
#define ZES_FILLED(name) ZES_GETTER(name, get_table)
#define ZES_EMPTY(name) ZES_GETTER(name, check_request)

ZES_FILLED(zesGetDeviceExpProcAddrTable)
ZES_FILLED(zesGetDeviceProcAddrTable)
ZES_FILLED(zesGetDiagnosticsProcAddrTable)
ZES_FILLED(zesGetDriverExpProcAddrTable)
ZES_FILLED(zesGetDriverProcAddrTable)
ZES_FILLED(zesGetEngineProcAddrTable)
ZES_FILLED(zesGetFabricPortProcAddrTable)
ZES_FILLED(zesGetFanProcAddrTable)
ZES_FILLED(zesGetFirmwareExpProcAddrTable)
ZES_FILLED(zesGetFirmwareProcAddrTable)
ZES_FILLED(zesGetFrequencyProcAddrTable)
ZES_FILLED(zesGetGlobalProcAddrTable)
ZES_FILLED(zesGetLedProcAddrTable)
ZES_FILLED(zesGetMemoryProcAddrTable)
ZES_FILLED(zesGetOverclockProcAddrTable)
ZES_FILLED(zesGetPerformanceFactorProcAddrTable)
ZES_FILLED(zesGetPowerProcAddrTable)
ZES_FILLED(zesGetPsuProcAddrTable)
ZES_FILLED(zesGetRasExpProcAddrTable)
ZES_FILLED(zesGetRasProcAddrTable)
ZES_FILLED(zesGetSchedulerProcAddrTable)
ZES_FILLED(zesGetStandbyProcAddrTable)
ZES_FILLED(zesGetTemperatureProcAddrTable)
ZES_FILLED(zesGetVFManagementExpProcAddrTable)

ZES_FILLED(zeGetDriverProcAddrTable)
ZES_FILLED(zeGetGlobalProcAddrTable)

ZES_EMPTY(zeGetCommandListExpProcAddrTable)
ZES_EMPTY(zeGetCommandListProcAddrTable)
ZES_EMPTY(zeGetCommandQueueProcAddrTable)
ZES_EMPTY(zeGetContextProcAddrTable)
ZES_EMPTY(zeGetDeviceExpProcAddrTable)
ZES_EMPTY(zeGetDeviceProcAddrTable)
ZES_EMPTY(zeGetDriverExpProcAddrTable)
ZES_EMPTY(zeGetEventExpProcAddrTable)
ZES_EMPTY(zeGetEventPoolProcAddrTable)
ZES_EMPTY(zeGetEventProcAddrTable)
ZES_EMPTY(zeGetFabricEdgeExpProcAddrTable)
ZES_EMPTY(zeGetFabricVertexExpProcAddrTable)
ZES_EMPTY(zeGetFenceProcAddrTable)
ZES_EMPTY(zeGetImageExpProcAddrTable)
ZES_EMPTY(zeGetImageProcAddrTable)
ZES_EMPTY(zeGetKernelExpProcAddrTable)
ZES_EMPTY(zeGetKernelProcAddrTable)
ZES_EMPTY(zeGetMemExpProcAddrTable)
ZES_EMPTY(zeGetMemProcAddrTable)
ZES_EMPTY(zeGetModuleBuildLogProcAddrTable)
ZES_EMPTY(zeGetModuleProcAddrTable)
ZES_EMPTY(zeGetPhysicalMemProcAddrTable)
ZES_EMPTY(zeGetRTASBuilderExpProcAddrTable)
ZES_EMPTY(zeGetRTASParallelOperationExpProcAddrTable)
ZES_EMPTY(zeGetSamplerProcAddrTable)
ZES_EMPTY(zeGetVirtualMemProcAddrTable)
ZES_EMPTY(zetGetCommandListProcAddrTable)
ZES_EMPTY(zetGetContextProcAddrTable)
ZES_EMPTY(zetGetDebugProcAddrTable)
ZES_EMPTY(zetGetDeviceExpProcAddrTable)
ZES_EMPTY(zetGetDeviceProcAddrTable)
ZES_EMPTY(zetGetKernelProcAddrTable)
ZES_EMPTY(zetGetMetricDecoderExpProcAddrTable)
ZES_EMPTY(zetGetMetricExpProcAddrTable)
ZES_EMPTY(zetGetMetricGroupExpProcAddrTable)
ZES_EMPTY(zetGetMetricGroupProcAddrTable)
ZES_EMPTY(zetGetMetricProcAddrTable)
ZES_EMPTY(zetGetMetricProgrammableExpProcAddrTable)
ZES_EMPTY(zetGetMetricQueryPoolProcAddrTable)
ZES_EMPTY(zetGetMetricQueryProcAddrTable)
ZES_EMPTY(zetGetMetricStreamerProcAddrTable)
ZES_EMPTY(zetGetMetricTracerExpProcAddrTable)
ZES_EMPTY(zetGetModuleProcAddrTable)
ZES_EMPTY(zetGetTracerExpProcAddrTable)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
