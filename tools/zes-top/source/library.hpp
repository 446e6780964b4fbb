#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "support/vendor_library.hpp"
#include "zes-top/source/sysman.hpp"

// Which libzes_shim is loaded, and with what settings.
namespace zes::top {

inline constexpr const char* backend_variable = "ZES_SHIM_BACKEND";
inline constexpr const char* power_variable = "ZES_SHIM_POWER";

inline constexpr const char* library_soname = "libzes_shim.so.1";

// The libzes_shim that was built or installed with this executable, or else its soname. With
// `root_only`, a copy that anyone else could have planted is passed over.
std::string find_library(bool root_only);

// With raised privileges the library ignores its settings, and would show the real GPUs in place
// of what was asked for.
Result<> check_settings_apply();

// What becomes of idle cards. Only `stay_awake` overrides ZES_SHIM_POWER.
enum class IdleCards : std::uint8_t { may_sleep, awake_unless_set, stay_awake };

// Applies --backend, and loads the driver.
Result<Sysman> open_driver(const std::optional<std::string>& backend, IdleCards idle);

}  // namespace zes::top
