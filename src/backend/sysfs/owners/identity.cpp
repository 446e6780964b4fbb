#include "backend/sysfs/owners/identity.hpp"

#include <sys/stat.h>

#include <fmt/core.h>

#include "backend/sysfs/owners/names.hpp"
#include "backend/sysfs/owners/process_files.hpp"
#include "backend/sysfs/pci_function.hpp"

namespace zes::sysfs {
namespace {

constexpr std::size_t max_program_bytes = 4096;
constexpr std::size_t max_cmdline_bytes = 4U << 20U;
constexpr std::size_t max_environ_bytes = 256U << 10U;
constexpr std::size_t max_cgroup_bytes = 64U << 10U;
constexpr std::size_t max_vm_name_bytes = 255;

// Only QEMU's is read to its end.
Result<std::string> read_cmdline(const Dir& process) {
  auto start = read_process_file(process, "cmdline", max_program_bytes);
  if (!start || start->size() < max_program_bytes || !is_qemu(*start)) return start;
  return read_process_file(process, "cmdline", max_cmdline_bytes);
}

// A pod's hostname is its name, but one on the host's network has the host's.
Result<std::string> read_pod_name(const Dir& proc, const Dir& process, const std::string& uid) {
  auto host = unless_unreadable(proc.read_text("sys/kernel/hostname"), {});
  if (!host) return host;
  auto name = read_hostname_inside(process).map(parse_hostname_file);
  if (name && name->empty()) {
    name = read_process_file(process, "environ", max_environ_bytes).map(parse_hostname_variable);
  }
  if (name && (name->empty() || *name == *host)) return uid;
  return name;
}

Result<std::optional<Owner>> read_enclosure(const Dir& proc, const Dir& process) {
  const auto cgroup = read_process_file(process, "cgroup", max_cgroup_bytes);
  if (!cgroup) return fail(cgroup.error());
  const auto found = parse_enclosure(*cgroup);
  if (!found) return std::nullopt;
  if (!found->is_pod) return Owner{"container", found->name};
  auto name = read_pod_name(proc, process, found->name);
  if (!name) return fail(name.error());
  return Owner{"pod", std::move(*name)};
}

}  // namespace

Result<> Identity::refresh() {
  const auto process = proc_ / std::to_string(pid_);
  auto comm = unless_unreadable(process.read_text("comm"), {});
  if (!comm) return fail(comm.error());
  struct stat status {};
  if (::stat(process.path("cmdline").c_str(), &status) != 0) status = {};

  Stamp stamp{status.st_ino, status.st_ctim.tv_sec, status.st_ctim.tv_nsec, std::move(*comm)};
  if (stamp == stamp_) return {};
  return read(process, std::move(stamp));
}

Result<> Identity::read(const Dir& process, Stamp stamp) {
  const auto cmdline = read_cmdline(process);
  if (!cmdline) return fail(cmdline.error());
  const bool is_vm = is_qemu(*cmdline);
  auto enclosure = is_vm ? std::optional<Owner>{} : read_enclosure(proc_, process);
  if (!enclosure) return fail(enclosure.error());

  std::string name{utf8_prefix(is_vm ? parse_vm_name(*cmdline) : "", max_vm_name_bytes)};
  if (name.empty()) name = trim(fmt::format("{} (pid {})", stamp.comm, pid_));
  itself_ = {is_vm ? "vm" : "process", std::move(name)};
  enclosure_ = std::move(*enclosure);
  // In the middle of an exec, a process has its new name and no command line yet.
  stamp_ = cmdline->empty() ? std::nullopt : std::optional{std::move(stamp)};
  return {};
}

}  // namespace zes::sysfs
