#include "backend/sysfs/owners/identity.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include <fmt/core.h>

#include "backend/sysfs/owners/names.hpp"
#include "support/process_facts.hpp"

namespace zes::sysfs {
namespace {

constexpr std::size_t max_program_bytes = 4096;
constexpr std::size_t max_cmdline_bytes = 4U << 20U;
constexpr std::size_t max_environ_bytes = 256U << 10U;
constexpr std::size_t max_cgroup_bytes = 64U << 10U;
constexpr std::size_t max_vm_name_bytes = 255;
constexpr std::size_t max_hostname_file_bytes = 256;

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
  return Dir::root("/proc/thread-self/fd")
      .read_start(std::to_string(pinned.get()), max_hostname_file_bytes);
}

// The start of /etc/hostname as the process sees it, or nothing. Its files are not trusted: no link
// is followed, and nothing but a regular file is opened.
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

// Only QEMU's is read to its end.
Result<std::string> read_cmdline(const Dir& process) {
  auto start = process.read_start("cmdline", max_program_bytes);
  if (!start || start->size() < max_program_bytes || !is_qemu(*start)) return start;
  return process.read_start("cmdline", max_cmdline_bytes);
}

// A pod's hostname is its name, but one on the host's network has the host's.
Result<std::string> read_pod_name(const Dir& proc, const Dir& process, const std::string& uid) {
  auto host = unless_unreadable(proc.read_text("sys/kernel/hostname"), {});
  if (!host) return host;
  auto name = read_hostname_inside(process).map(parse_hostname_file);
  if (name && name->empty()) {
    name = process.read_start("environ", max_environ_bytes).map(parse_hostname_variable);
  }
  if (name && (name->empty() || *name == *host)) return uid;
  return name;
}

Result<std::optional<Owner>> name_container(const Dir& proc, const Dir& process,
                                            const std::optional<Container>& found) {
  if (!found) return std::nullopt;
  if (!found->is_pod) return Owner{"container", found->name};
  auto name = read_pod_name(proc, process, found->name);
  if (!name) return fail(name.error());
  return Owner{"pod", std::move(*name)};
}

}  // namespace

Result<> ProcessIdentity::refresh() {
  const auto process = proc_ / std::to_string(pid_);
  auto comm = unless_unreadable(process.read_text("comm"), {});
  if (!comm) return fail(comm.error());
  struct stat status {};
  if (::stat(process.path("cmdline").c_str(), &status) != 0) status = {};

  Stamp stamp{status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec, std::move(*comm)};
  if (stamp == stamp_) return {};
  return read(process, std::move(stamp));
}

bool ProcessIdentity::is_same_process() const {
  return stamp_ && proc_.inode(fmt::format("{}/cmdline", pid_)) == stamp_->inode;
}

Result<> ProcessIdentity::read(const Dir& process, Stamp stamp) {
  const auto cmdline = read_cmdline(process);
  if (!cmdline) return fail(cmdline.error());
  const bool is_vm = is_qemu(*cmdline);
  const auto stat = process.read_start("stat", max_program_bytes);
  if (!stat) return fail(stat.error());
  const auto around = process.read_start("cgroup", max_cgroup_bytes).map(parse_container);
  if (!around) return fail(around.error());
  auto container = name_container(proc_, process, is_vm ? std::nullopt : *around);
  if (!container) return fail(container.error());

  std::string name{utf8_prefix(is_vm ? parse_vm_name(*cmdline) : "", max_vm_name_bytes)};
  if (name.empty()) name = trim(fmt::format("{} (pid {})", stamp.comm, pid_));
  self_ = {is_vm ? "vm" : "process", std::move(name)};
  container_ = std::move(*container);
  holder_ = {pid_, parse_start_ticks(*stat), around->value_or(Container{}).cgroup};
  // In the middle of an exec, a process has its new name and no command line yet.
  stamp_ = cmdline->empty() ? std::nullopt : std::optional{std::move(stamp)};
  return {};
}

}  // namespace zes::sysfs
