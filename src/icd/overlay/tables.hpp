#pragma once

#include "icd/tables.hpp"

// The loader's tables under ZES_SHIM_VENDOR: the vendor's, with a few entries of ours.
namespace zes::icd::overlay {

// Whether a vendor is named. If it cannot be used, every `get_table` fails.
bool is_on();

// overlay.cpp: has the vendor's `getter` fill the table. If there is none, the table stays as it is
// and the call succeeds, which is how loaders treat a driver that lacks a getter.
ze_result_t get_table(const char* getter, Version version, void* table);

// init_calls.cpp
ze_result_t get_table(const char* getter, Version version, ze_driver_dditable_t* table);
ze_result_t get_table(const char* getter, Version version, zes_global_dditable_t* table);
ze_result_t get_table(const char* getter, Version version, zes_driver_dditable_t* table);

// list_calls.cpp
ze_result_t get_table(const char* getter, Version version, zes_device_dditable_t* table);
ze_result_t get_table(const char* getter, Version version, zes_device_exp_dditable_t* table);

// routed_calls.cpp
ze_result_t get_table(const char* getter, Version version, zes_engine_dditable_t* table);
ze_result_t get_table(const char* getter, Version version, zes_vf_management_exp_dditable_t* table);

}  // namespace zes::icd::overlay
