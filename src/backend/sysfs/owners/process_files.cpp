#include "backend/sysfs/owners/process_files.hpp"

#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/stat.h>

#include <algorithm>

namespace zes::sysfs {
namespace {

constexpr std::size_t most_file_bytes = 4U << 20U;  // a command line can be that long
constexpr const char* root_of_init = "proc/1/root";

}  // namespace

template <typename T>
T ProcessFiles::or_empty(Result<T> value) {
  if (!value && value.error().cause == Cause::exhausted) status_ = fail(value.error());
  return std::move(value).value_or(T{});
}

std::string ProcessFiles::own(std::string_view name) {
  return or_empty(process_.read_start(name, most_file_bytes));
}

bool ProcessFiles::has_kvm_open() {
  const auto descriptors = process_ / "fd";
  return std::ranges::any_of(or_empty(descriptors.list()), [&](const std::string& fd) {
    const auto target = descriptors.link_name(fd).value_or("");
    return target == "kvm" || target == "anon_inode:kvm-vm";
  });
}

std::string ProcessFiles::of_host(const std::string& path) {
  const auto text = or_empty((root_ / root_of_init).read_start(path, most_file_bytes));
  return text.empty() ? or_empty(root_.read_start(path, most_file_bytes)) : text;
}

std::vector<std::string> ProcessFiles::list_of_host(const std::string& path) {
  const auto names = or_empty((root_ / root_of_init / path).list());
  return names.empty() ? or_empty((root_ / path).list()) : names;
}

// It is opened through our own /proc, so that it cannot be swapped after the check.
std::string ProcessFiles::inside(const std::string& path, std::size_t max_bytes) {
  const auto file =
      or_empty(pin_path(AT_FDCWD, process_.path("root"), 0).and_then([&](const UniqueFd& root) {
        return pin_path(root.get(), path, RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS);
      }));
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return or_empty(
      Dir::root("/proc/thread-self/fd").read_start(std::to_string(file.get()), max_bytes));
}

}  // namespace zes::sysfs
