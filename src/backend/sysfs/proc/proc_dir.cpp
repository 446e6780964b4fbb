#include "backend/sysfs/proc/proc_dir.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <ctime>

#include <fmt/core.h>

#include "support/card.hpp"
#include "support/process_facts.hpp"

namespace zes::sysfs {
namespace {

using ProcPath = std::array<char, 32>;
using LinkBuffer = std::array<char, 128>;

// In the folder /proc, a process's position is its pid plus this (TGID_OFFSET in fs/proc/base.c).
constexpr off_t position_of_pid_0 = 258;

ProcPath path_of(std::uint32_t pid, std::string_view name) {
  ProcPath path{};
  auto* end = std::to_chars(path.begin(), path.end(), pid).ptr;
  *end = '/';
  name.copy(end + 1, name.size());
  return path;
}

std::string path_of_link(const Dir& proc, std::uint32_t pid, const DeviceLink& link) {
  return proc.path(fmt::format("{}/fd/{}", pid, link.fd));
}

// Calls `visit(number, entry)` for each entry whose name is a number, for as
// long as that returns true.
template <typename Visit>
void for_each_numbered(int folder, Visit visit) {
  alignas(dirent64) std::array<char, 1024> buffer;  // the kernel works for all that fits
  for (ssize_t bytes = 0; (bytes = ::getdents64(folder, buffer.data(), buffer.size())) > 0;) {
    for (ssize_t offset = 0; offset < bytes;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + offset);
      offset += entry->d_reclen;
      const auto number = parse_number<std::uint32_t>(entry->d_name);
      if (number && !visit(*number, *entry)) return;
    }
  }
}

bool may_be_gpu(std::string_view target) {
  constexpr std::array everyday{"/dev/null", "/dev/pts/", "/dev/ptmx",   "/dev/tty",    "/dev/shm/",
                                "/dev/zero", "/dev/kmsg", "/dev/random", "/dev/urandom"};
  const auto is_target = [&](const char* start) { return target.starts_with(start); };
  return target.starts_with("/dev/") && std::ranges::none_of(everyday, is_target);
}

// Empty, with errno set, if it cannot be read.
std::string_view read_target(int folder, const char* name, LinkBuffer& buffer) {
  const auto bytes = ::readlinkat(folder, name, buffer.data(), buffer.size());
  return {buffer.data(), static_cast<std::size_t>(std::max<ssize_t>(bytes, 0))};
}

// Anyone can open a node with O_PATH, which gives no use of it. Such a link has no mode bits.
bool is_name_only(int folder, const char* name) {
  struct stat link {};
  return ::fstatat(folder, name, &link, AT_SYMLINK_NOFOLLOW) == 0 && (link.st_mode & S_IRWXU) == 0;
}

// Only links into /dev are followed: a stat of any other file could hang on a dead mount.
std::optional<DeviceLink> read_device_link(int folder, const char* name, std::uint32_t fd,
                                           bool& refused) {
  LinkBuffer buffer;
  const auto target = read_target(folder, name, buffer);
  refused |= target.empty() && errno == EACCES;
  if (const auto node = target.find("/dev/dri/"); node != 0 && node != std::string_view::npos) {
    return DeviceLink{fd, std::string{target.substr(node)}, {}};  // the process is in a chroot
  }
  if (target == vfio_device_target) return DeviceLink{fd, std::string{target}, {}};
  if (!may_be_gpu(target)) return std::nullopt;

  struct stat status {};
  if (::fstatat(folder, name, &status, 0) != 0) return DeviceLink{fd, std::string{target}, {}};
  if (!S_ISCHR(status.st_mode) || is_name_only(folder, name)) return std::nullopt;
  return DeviceLink{fd, std::string{target}, status.st_rdev};
}

// "226:128"
std::optional<dev_t> parse_device_number(std::string_view text) {
  const auto high = parse_number<unsigned>(take_field(text, ':'));
  const auto low = parse_number<unsigned>(text);
  if (!high || !low) return std::nullopt;
  return makedev(*high, *low);
}

Result<std::vector<DeviceNode>> list_device_nodes(const Dir& folder, const char* dev_folder,
                                                  bool (*wanted)(std::string_view)) {
  const auto names = folder.list();
  if (!names) return fail(names.error());

  std::vector<DeviceNode> nodes;
  for (const auto& name : *names) {
    if (!wanted(name)) continue;
    auto node = read_device_node(folder / name, dev_folder + name);
    if (!node) return fail(node.error());
    nodes.push_back(std::move(*node));
  }
  return nodes;
}

}  // namespace

bool DeviceLink::is_drm() const {
  constexpr unsigned drm_major = 226;
  return target.starts_with("/dev/dri/") || (device && major(*device) == drm_major);
}

bool DeviceLink::may_be_of_gpu() const {
  if (target == "/dev/vfio/vfio") return false;  // a container of groups
  return target == vfio_device_target || target.starts_with("/dev/vfio/") || is_drm();
}

std::optional<std::uint64_t> cpu_time_ns(std::uint32_t pid) {
  // MAKE_PROCESS_CPUCLOCK in the kernel's posix-timers.h. clock_getcpuclockid gives the same for
  // the price of another system call.
  const auto clock = static_cast<clockid_t>(~pid << 3U | 2U);
  timespec time{};
  if (::clock_gettime(clock, &time) != 0) return std::nullopt;
  return static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec;
}

Result<ProcDir> ProcDir::open(const Dir& proc) {
  auto fd = proc.open({});
  if (!fd) {
    if (fd.error().remedy.empty()) fd.error().remedy = "check that procfs is mounted and readable";
    return fail(fd.error());
  }
  return ProcDir{std::move(*fd)};
}

ProcDir::ProcDir(UniqueFd fd) : fd_{std::move(fd)} {
  struct statfs status {};
  is_procfs_ = ::fstatfs(fd_.get(), &status) == 0 && status.f_type == PROC_SUPER_MAGIC;
  if (!is_procfs_) return;
  LinkBuffer buffer;
  own_pid_ = parse_number<std::uint32_t>(read_target(fd_.get(), "self", buffer));
  // The file speaks of the reader's pid namespace, and a container may have the /proc of another.
  if (own_pid_ == static_cast<std::uint32_t>(::getpid())) {
    newest_pid_file_ =
        OwnFd{UniqueFd{::openat(fd_.get(), "sys/kernel/ns_last_pid", O_RDONLY | O_CLOEXEC)}};
  }
}

std::vector<ProcessEntry> ProcDir::processes(PidRange range) const {
  std::vector<ProcessEntry> entries;
  if (range.first > range.last) return entries;
  const off_t start = is_procfs_ && range.first > 0 ? position_of_pid_0 + range.first : 0;
  ::lseek(fd_.get(), start, SEEK_SET);
  for_each_numbered(fd_.get(), [&](std::uint32_t pid, const dirent64& entry) {
    if (range.has(pid)) entries.push_back({pid, entry.d_ino});
    return !is_procfs_ || pid < range.last;  // procfs lists by pid
  });
  std::ranges::sort(entries, {}, &ProcessEntry::pid);
  return entries;
}

std::optional<std::uint32_t> ProcDir::newest_pid() const {
  LinkBuffer buffer;
  const auto bytes =
      newest_pid_file_ ? ::pread(newest_pid_file_.get(), buffer.data(), buffer.size(), 0) : -1;
  if (bytes < 0) return std::nullopt;
  return parse_number<std::uint32_t>(trim({buffer.data(), static_cast<std::size_t>(bytes)}));
}

bool ProcDir::hides_processes() const {
  return is_procfs_ && ::faccessat(fd_.get(), "1", F_OK, AT_EACCESS) != 0;
}

std::uint32_t ProcDir::count_descriptors(std::uint32_t pid) const {
  struct stat status {};
  if (!is_procfs_ || ::fstatat(fd_.get(), path_of(pid, "fd").data(), &status, 0) != 0) return 0;
  return static_cast<std::uint32_t>(status.st_size);
}

DescriptorTable ProcDir::descriptors(std::uint32_t pid) const {
  const UniqueFd folder{
      ::openat(fd_.get(), path_of(pid, "fd").data(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!folder) return {.error = errno};

  DescriptorTable table;
  bool refused = false;
  for_each_numbered(folder.get(), [&](std::uint32_t fd, const dirent64& entry) {
    ++table.size;
    if (auto link = read_device_link(folder.get(), entry.d_name, fd, refused)) {
      table.links.push_back(std::move(*link));
    }
    return true;
  });
  // Without CAP_SYS_PTRACE the folder may be listed and its links refused. So are those of a
  // process that has just ended.
  if (refused && ::faccessat(fd_.get(), path_of(pid, "fd").data(), F_OK, AT_EACCESS) == 0) {
    table.error = EACCES;
  }
  return table;
}

std::uint32_t ProcDir::parent_of(std::uint32_t pid) const {
  const UniqueFd file{::openat(fd_.get(), path_of(pid, "stat").data(), O_RDONLY | O_CLOEXEC)};
  std::array<char, 128> start;
  const auto bytes = file ? ::read(file.get(), start.data(), start.size()) : 0;
  return parse_parent({start.data(), static_cast<std::size_t>(std::max<ssize_t>(bytes, 0))});
}

std::string ProcDir::mount_namespace(std::uint32_t pid) const {
  LinkBuffer buffer;
  return std::string{read_target(fd_.get(), path_of(pid, "ns/mnt").data(), buffer)};
}

UniqueFd ProcDir::root_of(std::uint32_t pid) const {
  return UniqueFd{::openat(fd_.get(), path_of(pid, "root").data(), O_PATH | O_CLOEXEC)};
}

// The first namespace has a fixed number (PROC_PID_INIT_INO). pid 1's link takes rights.
bool is_of_inner_pid_namespace(const Dir& proc) {
  constexpr const char* first = "pid:[4026531836]";
  auto name = proc.link_name("1/ns/pid");
  if (!name) name = proc.link_name("self/ns/pid");
  return name.value_or(first) != first;
}

bool still_has(const Dir& proc, std::uint32_t pid, const DeviceLink& link) {
  LinkBuffer buffer;
  const auto path = path_of_link(proc, pid, link);
  return read_target(AT_FDCWD, path.c_str(), buffer).ends_with(link.target);  // also in a chroot
}

PinnedLink::PinnedLink(const Dir& proc, std::uint32_t pid, const DeviceLink& link)
    : fd_{UniqueFd{
          ::open(path_of_link(proc, pid, link).c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)}} {}

bool PinnedLink::leads_to(const DeviceLink& link) const {
  LinkBuffer buffer;
  return fd_ && read_target(fd_.get(), "", buffer).ends_with(link.target);
}

Result<std::vector<DeviceNode>> list_drm_nodes(const Dir& function) {
  return list_device_nodes(function / "drm", "/dev/dri/", is_drm_node_name);
}

Result<std::vector<DeviceNode>> list_vfio_nodes(const Dir& function) {
  return list_device_nodes(function / "vfio-dev", "/dev/vfio/devices/",
                           [](std::string_view) { return true; });
}

Result<DeviceNode> read_device_node(const Dir& folder, std::string path) {
  const auto device = folder.read("dev", parse_device_number);
  if (!device && device.error().cause == Cause::exhausted) return fail(device.error());
  return DeviceNode{std::move(path), device ? std::optional{*device} : std::nullopt};
}

}  // namespace zes::sysfs
