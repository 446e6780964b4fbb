#include "zes-top/commands/commands.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include <fmt/core.h>

#include "zes-top/os/console.hpp"
#include "zes-top/os/privileges.hpp"
#include "zes-top/source/library.hpp"
#include "zes-top/source/sysman.hpp"

namespace zes::top {
namespace {

// What the loader looks for when the variable is not set. It skips those that are missing.
constexpr const char* default_drivers =
    "libze_intel_gpu.so.1,libze_intel_gpu_legacy1.so.1,libze_intel_vpu.so.1,libze_intel_npu.so.1";

constexpr const char* default_vendor = "libze_intel_gpu.so.1";

// As in a shell.
constexpr int exit_cannot_run = 126;
constexpr int exit_not_found = 127;

std::string file_name(const std::string& driver) {
  return std::filesystem::path{driver}.filename();
}

// Not `setting`, which stays blind after a setcap zes-top has dropped its rights. The program will
// see the variable, so we must too.
std::string named_vendor() {
  const char* name = std::getenv(vendor_variable);
  return name != nullptr ? name : "";
}

// The drivers that the program would get without us.
std::vector<std::string> other_drivers() {
  const char* listed = std::getenv(drivers_variable);
  auto drivers = split_drivers(listed != nullptr ? listed : default_drivers);
  std::erase_if(drivers,
                [](auto& driver) { return file_name(driver).starts_with("libzes_shim.so"); });
  return drivers;
}

// Takes the vendor's driver out of `drivers`, and names it to ours. Default drivers that are not
// installed go too, since a list of several changes how the loader treats handles.
Result<> put_under_overlay(std::vector<std::string>& drivers) {
  const auto listed = std::ranges::find_if(
      drivers, [](auto& driver) { return file_name(driver).starts_with("libze_intel_gpu.so"); });
  auto name = named_vendor();
  if (name.empty()) name = listed != drivers.end() ? *listed : default_vendor;
  return VendorLibrary::open(name).map([&](const VendorLibrary& vendor) {
    const bool are_defaults = std::getenv(drivers_variable) == nullptr;
    std::erase_if(drivers, [&](auto& driver) {
      // Another copy of the vendor's would show the same GPUs.
      return file_name(driver) == file_name(name) || vendor.answers_to(driver) ||
             (are_defaults && ::dlopen(driver.c_str(), RTLD_LAZY) == nullptr);
    });
    ::setenv(vendor_variable, name.c_str(), 1);
  });
}

}  // namespace

int run(const ExecCommand& command) {
  if (const auto dropped = drop_privileges(); !dropped) return report(dropped.error());

  ensure_loader_log_folder();
  const auto library = find_library(/*root_only=*/false);
  if (library.find(',') != std::string::npos) {
    return report({Cause::failed, fmt::format("the loader cannot take the path {}", library),
                   "move it to a folder without a comma in its name"});
  }
  auto others = other_drivers();
  // The variable alone turns the overlay on, and the loader must then not get the vendor too.
  if (command.overlay || !named_vendor().empty()) {
    if (const auto put = put_under_overlay(others); !put) return report(put.error());
  }
  auto drivers = library;
  for (const auto& other : others) drivers += ',' + other;
  ::setenv(drivers_variable, drivers.c_str(), 1);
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
