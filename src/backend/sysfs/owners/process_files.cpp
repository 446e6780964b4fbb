#include "backend/sysfs/owners/process_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "backend/sysfs/pci_function.hpp"

namespace zes::sysfs {
namespace {

constexpr std::size_t max_hostname_file_bytes = 256;

std::string read_up_to(const UniqueFd& file, std::size_t max_bytes) {
  std::string text;
  std::array<char, 4096> buffer;
  while (text.size() < max_bytes) {
    const auto wanted = std::min(buffer.size(), max_bytes - text.size());
    const auto bytes = TEMP_FAILURE_RETRY(::read(file.get(), buffer.data(), wanted));
    if (bytes <= 0) break;
    text.append(buffer.data(), static_cast<std::size_t>(bytes));
  }
  return text;
}

// O_PATH pins a file without opening it, which for a device could have effects.
Result<UniqueFd> pin_file(int folder, const char* name, int flags) {
  UniqueFd fd{::openat(folder, name, O_PATH | O_CLOEXEC | flags)};
  if (!fd) return fail(error_from_errno(errno, name));
  return fd;
}

// It goes through our own /proc, so that the file cannot be swapped after the check.
Result<std::string> read_pinned_hostname(const UniqueFd& pinned) {
  struct stat status {};
  if (::fstat(pinned.get(), &status) != 0 || !S_ISREG(status.st_mode)) return std::string{};
  return read_process_file(Dir::root("/proc/thread-self/fd"), std::to_string(pinned.get()),
                           max_hostname_file_bytes);
}

}  // namespace

Result<std::string> read_process_file(const Dir& process, std::string_view name,
                                      std::size_t max_bytes) {
  return unless_unreadable(
      process.open(name).map([&](const UniqueFd& file) { return read_up_to(file, max_bytes); }),
      {});
}

Result<std::string> read_hostname_inside(const Dir& process) {
  const auto step = [](const char* name, int flags) {
    return [=](const UniqueFd& folder) { return pin_file(folder.get(), name, flags | O_NOFOLLOW); };
  };
  return unless_unreadable(pin_file(AT_FDCWD, process.path("root").c_str(), O_DIRECTORY)
                               .and_then(step("etc", O_DIRECTORY))
                               .and_then(step("hostname", 0))
                               .and_then(read_pinned_hostname),
                           {});
}

}  // namespace zes::sysfs
