#include "icd/abi.hpp"
#include "icd/entry.hpp"
#include "icd/stubs.hpp"
#include "icd/tables.hpp"

namespace zes::icd {
namespace {

Result<> get_vf_capabilities(const DeviceFunction& vf, zes_vf_exp2_capabilities_t& capabilities) {
  return vf.function.info().map([&](const FunctionInfo& info) {
    capabilities.address = to_api(info.address);
    capabilities.vfDeviceMemSize = info.vram_quota_bytes.value_or(0);
    capabilities.vfID = vf.function.number();
  });
}

Result<> get_vf_memory(const DeviceFunction& vf, uint32_t& count, zes_vf_util_mem_exp2_t* out) {
  return vf.function.memory_use().and_then([&](const MemoryUse& use) {
    return count_or_fill(count, out, 1, [&](auto& row, uint32_t /*index*/) {
      row.vfMemLocation = use.on_device ? ZES_MEM_LOC_DEVICE : ZES_MEM_LOC_SYSTEM;
      row.vfMemUtilized = use.used_bytes;
    });
  });
}

Result<> get_vf_engines(const DeviceFunction& vf, uint32_t& count, zes_vf_util_engine_exp2_t* out) {
  auto found = vf.device->engines();
  if (!found) return fail(std::move(found.error()));
  const auto engines = (*found)->physical();
  auto& meter = vf.device->meter();

  if (asks_for_count(count, out)) {
    return meter.count_functions().map(
        [&](uint32_t /*functions*/) { count = static_cast<uint32_t>(engines.size()); });
  }
  return meter.use_ledger(Meter::Detail::functions, [&](const Ledger& ledger, auto& /*turn*/) {
    return count_or_fill(count, out, engines.size(), [&](auto& row, uint32_t index) {
      row.vfEngineType = engines[index].type();
      const auto stats = engines[index].activity(ledger, vf.function.number());
      row.activeCounterValue = stats.activeTime;
      row.samplingCounterValue = stats.timestamp;
    });
  });
}

}  // namespace

void fill_table(zes_vf_management_exp_dditable_t& table, Version version) {
  if (version < ZE_API_VERSION_1_9) return;
  unsupported(table.pfnGetVFPropertiesExp, table.pfnGetVFMemoryUtilizationExp,
              table.pfnGetVFEngineUtilizationExp, table.pfnSetVFTelemetryModeExp,
              table.pfnSetVFTelemetrySamplingIntervalExp);
  if (version < ZE_API_VERSION_1_10) return;
  unsupported(table.pfnGetVFCapabilitiesExp);
  table.pfnGetVFMemoryUtilizationExp2 = Entry<get_vf_memory>::call;
  table.pfnGetVFEngineUtilizationExp2 = Entry<get_vf_engines>::hot_call;
  if (version < ZE_API_VERSION_1_12) return;
  table.pfnGetVFCapabilitiesExp2 = Entry<get_vf_capabilities>::call;
}

}  // namespace zes::icd
