#pragma once

#include <string_view>

#include <level_zero/zes_api.h>

#include "device/driver.hpp"

// What we offer beyond the classic Sysman calls, with or without the overlay.
namespace zes::icd {

inline constexpr zes_driver_extension_properties_t engine_activity_extension{
    ZES_ENGINE_ACTIVITY_EXT_NAME, ZES_ENGINE_ACTIVITY_EXT_VERSION_1_0};
inline constexpr zes_driver_extension_properties_t vf_management_extension{
    ZES_VIRTUAL_FUNCTION_MANAGEMENT_EXP_NAME, ZES_VF_MANAGEMENT_EXP_VERSION_1_2};

// A function of include/zes/shim.h or of the driver's backend, or null.
void* find_extension_function(Driver& driver, std::string_view name);

}  // namespace zes::icd
