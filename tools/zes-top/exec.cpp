#include "zes-top/exec.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include <fmt/core.h>

#include "zes-top/console.hpp"
#include "zes-top/library_path.hpp"
#include "zes-top/privileges.hpp"
#include "zes-top/sysman.hpp"

namespace zes::top {
namespace {

// What the loader looks for when the variable is not set. It skips those that are missing.
constexpr const char* default_drivers =
    "libze_intel_gpu.so.1,libze_intel_gpu_legacy1.so.1,libze_intel_vpu.so.1,libze_intel_npu.so.1";

// As in a shell.
constexpr int exit_cannot_run = 126;
constexpr int exit_not_found = 127;

}  // namespace

std::string driver_list(std::string_view library, const char* existing) {
  std::string list{library};
  std::istringstream entries{existing != nullptr ? existing : default_drivers};
  for (std::string entry; std::getline(entries, entry, ',');) {
    const std::string name = std::filesystem::path{entry}.filename();
    if (!entry.empty() && !name.starts_with("libzes_shim.so")) list += ',' + entry;
  }
  return list;
}

int run(const ExecCommand& command) {
  if (const auto dropped = drop_privileges(); !dropped) return report(dropped.error());

  const auto library = find_library(/*root_only=*/false);
  if (library.find(',') != std::string::npos) {
    return report({Cause::failed, fmt::format("the loader cannot take the path {}", library),
                   "move it to a folder without a comma in its name"});
  }
  ::setenv(drivers_variable, driver_list(library, std::getenv(drivers_variable)).c_str(), 1);
  if (command.backend) ::setenv(backend_variable, command.backend->c_str(), 1);
  if (auto checked = check_loader_can_intercept(); !checked) {
    checked.error().reason.insert(0, "warning: ");
    report(checked.error());
  }

  std::vector<char*> words;
  words.reserve(command.program.size() + 1);
  for (const auto& word : command.program) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  ::execvp(words[0], words.data());

  const int code = errno;
  report(error_from_errno(code, command.program[0]));
  return code == ENOENT ? exit_not_found : exit_cannot_run;
}

}  // namespace zes::top
