// The library's only exports: a getter for every table of API 1.12, and for the newer ones that the
// overlay forwards. Loaders drop a driver that lacks one or fails in one, so the tables that we
// leave empty succeed too.

#include <level_zero/zet_ddi.h>

#include "icd/overlay/tables.hpp"
#include "icd/tables.hpp"

namespace zes::icd {
namespace {

template <bool Filled, typename Table>
ze_result_t answer(const char* getter, Version version, Table* table) {
  if (table == nullptr) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  // Newer loaders ask for newer minor versions, and must not be refused.
  if (ZE_MAJOR_VERSION(version) != 1) return ZE_RESULT_ERROR_UNSUPPORTED_VERSION;
  if (overlay::is_on()) return overlay::get_table(getter, version, table);
  if constexpr (Filled) fill_table(*table, version);
  return ZE_RESULT_SUCCESS;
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
#define ZES_GETTER(name, filled)                                                               \
  ze_result_t name(ze_api_version_t version, zes::icd::TableOf<decltype(name)>::Type* table) { \
    return zes::icd::answer<filled>(#name, version, table);                                    \
  }
#define ZES_FILLED(name) ZES_GETTER(name, true)
#define ZES_EMPTY(name) ZES_GETTER(name, false)
// Our headers may or may not declare it, so it gets its name from the assembler.
#define ZES_NEWER(name)                                                                        \
  ZE_DLLEXPORT ze_result_t newer_##name(ze_api_version_t version, void* table) __asm__(#name); \
  ze_result_t newer_##name(ze_api_version_t version, void* table) {                            \
    return zes::icd::answer<false>(#name, version, table);                                     \
  }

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

// Up to API 1.18.
ZES_NEWER(zeGetExecutableGraphProcAddrTable)
ZES_NEWER(zeGetGraphProcAddrTable)
ZES_NEWER(zeGetRTASBuilderProcAddrTable)
ZES_NEWER(zeGetRTASParallelOperationProcAddrTable)
ZES_NEWER(zerGetGlobalProcAddrTable)
ZES_NEWER(zetGetCommandListExpProcAddrTable)
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
