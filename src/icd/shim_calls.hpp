#pragma once

#include <string_view>

namespace zes::icd {

// A function of include/zes/shim.h, or null.
void* find_shim_function(std::string_view name);

}  // namespace zes::icd
