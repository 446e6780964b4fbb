#pragma once

#include <level_zero/ze_ddi.h>
#include <level_zero/zes_ddi.h>

// One overload for each table that has entries. The loader's tables are adjacent and as large as
// its own headers make them, so entries are assigned singly, and only if `version` has them.
namespace zes::icd {

using Version = ze_api_version_t;

// core_calls.cpp
void fill_table(ze_global_dditable_t& table, Version version);
void fill_table(ze_driver_dditable_t& table, Version version);

// driver_calls.cpp
void fill_table(zes_global_dditable_t& table, Version version);
void fill_table(zes_driver_dditable_t& table, Version version);
void fill_table(zes_driver_exp_dditable_t& table, Version version);

// device_calls.cpp
void fill_table(zes_device_dditable_t& table, Version version);
void fill_table(zes_device_exp_dditable_t& table, Version version);

// engine_calls.cpp
void fill_table(zes_engine_dditable_t& table, Version version);

// vf_calls.cpp
void fill_table(zes_vf_management_exp_dditable_t& table, Version version);

// sensor_calls.cpp
void fill_table(zes_frequency_dditable_t& table, Version version);
void fill_table(zes_memory_dditable_t& table, Version version);
void fill_table(zes_temperature_dditable_t& table, Version version);
void fill_table(zes_fan_dditable_t& table, Version version);
// The device table's entries that list sensors.
void fill_sensor_lists(zes_device_dditable_t& table);

// power_calls.cpp
void fill_table(zes_power_dditable_t& table, Version version);
void fill_card_power(zes_device_dditable_t& table);

// scheduler_calls.cpp
void fill_table(zes_scheduler_dditable_t& table, Version version);

// stubs.cpp
void fill_table(zes_diagnostics_dditable_t& table, Version version);
void fill_table(zes_fabric_port_dditable_t& table, Version version);
void fill_table(zes_firmware_dditable_t& table, Version version);
void fill_table(zes_firmware_exp_dditable_t& table, Version version);
void fill_table(zes_led_dditable_t& table, Version version);
void fill_table(zes_overclock_dditable_t& table, Version version);
void fill_table(zes_performance_factor_dditable_t& table, Version version);
void fill_table(zes_psu_dditable_t& table, Version version);
void fill_table(zes_ras_dditable_t& table, Version version);
void fill_table(zes_ras_exp_dditable_t& table, Version version);
void fill_table(zes_standby_dditable_t& table, Version version);

}  // namespace zes::icd
