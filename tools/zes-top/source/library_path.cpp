#include "zes-top/source/library_path.hpp"

#include <filesystem>

#include "zes-top/os/privileges.hpp"

namespace zes::top {

std::string find_library(bool root_only) {
  std::error_code error;
  const auto folder = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  if (error) return library_soname;

  for (const char* libdir : {"../lib", ZES_TOP_LIBDIR}) {
    const auto path = (folder / libdir / library_soname).lexically_normal();
    const auto real_path = std::filesystem::canonical(path, error);
    if (error) continue;
    // A hard link carries the executable's privileges into a folder of the user's choice.
    if (!root_only || (only_root_controls(path) && only_root_controls(real_path))) return path;
  }
  return library_soname;
}

}  // namespace zes::top
