#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"

// The driver that lies under the overlay, for the library and for `zes-top exec`.
namespace zes {

// The loader's comma-separated list of drivers, which replaces its built-in one.
inline constexpr const char* drivers_variable = "ZE_ENABLE_ALT_DRIVERS";
inline constexpr const char* vendor_variable = "ZES_SHIM_VENDOR";

// The entries of such a list, without the empty ones.
std::vector<std::string> split_drivers(std::string_view list);

class VendorLibrary {
 public:
  // Takes a soname or a path, and never unloads it. Refuses what is no Sysman driver, and what
  // would call back into us: any copy of this driver, and the loader.
  static Result<VendorLibrary> open(const std::string& name);

  // Null if it has none, or only that of a loader that it links.
  void* symbol(const char* name) const;

  // Whether loading `name` would give this library.
  bool answers_to(const std::string& name) const;

 private:
  explicit VendorLibrary(void* handle) : handle_{handle} {}

  void* handle_;
};

}  // namespace zes
