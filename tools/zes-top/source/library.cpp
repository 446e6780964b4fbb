#include "zes-top/source/library.hpp"

#include <cstdlib>
#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "support/setting.hpp"
#include "zes-top/os/privileges.hpp"

namespace zes::top {

std::string find_library(bool root_only) {
  std::error_code error;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  if (error) return library_soname;

  for (const char* libdir : {"../lib", ZES_TOP_LIBDIR}) {
    const auto path = (folder / libdir / library_soname).lexically_normal();
    if (!std::filesystem::exists(path, error)) continue;
    // A hard link carries the executable's privileges into a folder of the user's choice.
    if (!root_only || only_root_controls(path)) return path;
  }
  return library_soname;
}

Result<> check_settings_apply() {
  if (!is_privileged()) return {};
  for (const auto& [name, usual] :
       {std::pair{backend_variable, "auto"}, {"ZES_SHIM_ROOT", "/"}, {power_variable, "exact"}}) {
    const char* value = std::getenv(name);
    if (value == nullptr || *value == '\0' || value == std::string_view{usual}) continue;
    return fail(Cause::invalid,
                fmt::format("{}={} does not apply with raised privileges", name, value),
                "for --demo, --backend and that variable, use a copy of zes-top that has no "
                "setuid bit or file capabilities");
  }
  return {};
}

Result<Sysman> open_driver(const std::optional<std::string>& backend, IdleCards idle) {
  if (backend) ::setenv(backend_variable, backend->c_str(), 1);
  // With raised privileges the library reads no variable, and is always exact.
  const bool is_unset = setting(power_variable, "").empty();
  if (idle == IdleCards::stay_awake || (is_unset && idle == IdleCards::awake_unless_set)) {
    ::setenv(power_variable, "exact", 1);
  } else if (is_unset && !is_privileged()) {
    ::setenv(power_variable, "sleep", 1);
  }
  return check_settings_apply().and_then(Sysman::open);
}

}  // namespace zes::top
