#pragma once

#include <string>

#include "support/vendor_library.hpp"

namespace zes::top {

inline constexpr const char* backend_variable = "ZES_SHIM_BACKEND";
inline constexpr const char* power_variable = "ZES_SHIM_POWER";

inline constexpr const char* library_soname = "libzes_shim.so.1";

// The libzes_shim that was built or installed with this executable, or else its soname. With
// `root_only`, a copy that anyone else could have planted is passed over.
std::string find_library(bool root_only);

}  // namespace zes::top
