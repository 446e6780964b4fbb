// The compute API. We offer no driver there, so a compute program sees no extra GPU; but loaders up
// to 1.24 crash in zeInit if these entries are null.

#include "icd/tables.hpp"

namespace zes::icd {
namespace {

ze_result_t core_init(ze_init_flags_t /*flags*/) { return ZE_RESULT_SUCCESS; }

template <typename... Rest>
ze_result_t no_core_drivers(uint32_t* count, Rest... /*rest*/) {
  if (count == nullptr) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  *count = 0;
  return ZE_RESULT_SUCCESS;
}

}  // namespace

void fill_table(ze_global_dditable_t& table, Version version) {
  table.pfnInit = core_init;
  if (version < ZE_API_VERSION_1_10) return;
  table.pfnInitDrivers = no_core_drivers;
}

void fill_table(ze_driver_dditable_t& table, Version /*version*/) {
  table.pfnGet = no_core_drivers;
}

}  // namespace zes::icd
