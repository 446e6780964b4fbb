// The tables of components that no device of ours has.

#include "icd/stubs.hpp"

#include "icd/tables.hpp"

namespace zes::icd {

void fill_table(zes_diagnostics_dditable_t& table, Version /*version*/) {
  unsupported(table.pfnGetProperties, table.pfnGetTests, table.pfnRunTests);
}

void fill_table(zes_fabric_port_dditable_t& table, Version version) {
  unsupported(table.pfnGetProperties, table.pfnGetLinkType, table.pfnGetConfig, table.pfnSetConfig,
              table.pfnGetState, table.pfnGetThroughput);
  if (version < ZE_API_VERSION_1_7) return;
  unsupported(table.pfnGetFabricErrorCounters, table.pfnGetMultiPortThroughput);
}

void fill_table(zes_firmware_dditable_t& table, Version version) {
  unsupported(table.pfnGetProperties, table.pfnFlash);
  if (version < ZE_API_VERSION_1_8) return;
  unsupported(table.pfnGetFlashProgress);
  if (version < ZE_API_VERSION_1_9) return;
  unsupported(table.pfnGetConsoleLogs);
}

void fill_table(zes_firmware_exp_dditable_t& table, Version version) {
  if (version < ZE_API_VERSION_1_9) return;
  unsupported(table.pfnGetSecurityVersionExp, table.pfnSetSecurityVersionExp);
}

void fill_table(zes_led_dditable_t& table, Version /*version*/) {
  unsupported(table.pfnGetProperties, table.pfnGetState, table.pfnSetState, table.pfnSetColor);
}

void fill_table(zes_overclock_dditable_t& table, Version version) {
  if (version < ZE_API_VERSION_1_5) return;
  unsupported(table.pfnGetDomainProperties, table.pfnGetDomainVFProperties,
              table.pfnGetDomainControlProperties, table.pfnGetControlCurrentValue,
              table.pfnGetControlPendingValue, table.pfnSetControlUserValue,
              table.pfnGetControlState, table.pfnGetVFPointValues, table.pfnSetVFPointValues);
}

void fill_table(zes_performance_factor_dditable_t& table, Version /*version*/) {
  unsupported(table.pfnGetProperties, table.pfnGetConfig, table.pfnSetConfig);
}

void fill_table(zes_psu_dditable_t& table, Version /*version*/) {
  unsupported(table.pfnGetProperties, table.pfnGetState);
}

void fill_table(zes_ras_dditable_t& table, Version /*version*/) {
  unsupported(table.pfnGetProperties, table.pfnGetConfig, table.pfnSetConfig, table.pfnGetState);
}

void fill_table(zes_ras_exp_dditable_t& table, Version version) {
  if (version < ZE_API_VERSION_1_7) return;
  unsupported(table.pfnGetStateExp, table.pfnClearStateExp);
}

void fill_table(zes_standby_dditable_t& table, Version /*version*/) {
  unsupported(table.pfnGetProperties, table.pfnGetMode, table.pfnSetMode);
}

}  // namespace zes::icd
