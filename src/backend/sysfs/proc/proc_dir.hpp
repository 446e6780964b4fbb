#pragma once

#include <sys/types.h>

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/sysfs/dir.hpp"
#include "backend/sysfs/kept_files.hpp"
#include "support/fork.hpp"

namespace zes::sysfs {

// What a descriptor for a device of a VFIO group links to. It has no node.
inline constexpr std::string_view vfio_device_target = "anon_inode:[vfio-device]";

// A descriptor that is open on a device node.
struct DeviceLink {
  std::uint32_t fd = 0;
  std::string target;           // as its process knows it: "/dev/dri/renderD128"
  std::optional<dev_t> device;  // the same in every container

  bool is_drm() const;
  bool may_be_of_gpu() const;  // a DRM node, or a VFIO group or device
  bool operator==(const DeviceLink&) const = default;
};

struct ProcessEntry {
  std::uint32_t pid = 0;
  std::uint64_t inode = 0;  // differs for the next process with this pid
};

struct PidRange {
  std::uint32_t first = 0;
  std::uint32_t last = std::numeric_limits<std::uint32_t>::max();

  bool has(std::uint32_t pid) const { return first <= pid && pid <= last; }
};

struct DescriptorTable {
  int error = 0;  // an errno, if it could not be read
  std::uint32_t size = 0;
  std::vector<DeviceLink> links;  // without terminals, /dev/null and the like
};

// All the CPU time of a process of the caller's pid namespace. It needs no rights.
std::optional<std::uint64_t> cpu_time_ns(std::uint32_t pid);

// Whether it lacks the processes of the host.
bool is_of_inner_pid_namespace(const Dir& proc);

bool still_has(const Dir& proc, std::uint32_t pid, const DeviceLink& link);

// A process's link in procfs, held open. A look at it walks no path, and cannot reach a later
// process with that pid.
class PinnedLink {
 public:
  PinnedLink() = default;
  PinnedLink(const Dir& proc, std::uint32_t pid, const DeviceLink& link);

  // False too if it could not be pinned.
  bool leads_to(const DeviceLink& link) const;

 private:
  KeptFd fd_;
};

// An open /proc. It allocates nothing for a descriptor that is not on a device.
class ProcDir {
 public:
  static Result<ProcDir> open(const Dir& proc);

  bool is_procfs() const { return is_procfs_; }
  bool is_open() const { return static_cast<bool>(fd_); }  // not in a forked child

  // The caller's, if it is listed.
  std::optional<std::uint32_t> own_pid() const { return own_pid_; }

  // By pid. Only those in `range` cost time.
  std::vector<ProcessEntry> processes(PidRange range = {}) const;

  // The pid that was handed out last, if the kernel tells it for this procfs.
  std::optional<std::uint32_t> newest_pid() const;

  // Whether it lists only the caller's processes, as under the mount option `hidepid=invisible`.
  bool hides_processes() const;

  // For the price of one system call. It is 0 before Linux 6.2, and for a tree that is no procfs.
  std::uint32_t count_descriptors(std::uint32_t pid) const;

  DescriptorTable descriptors(std::uint32_t pid) const;

  // 0 if it is unknown, or of another pid namespace.
  std::uint32_t parent_of(std::uint32_t pid) const;

  // "mnt:[4026531841]", or empty. A number is used again once its namespace has gone.
  std::string mount_namespace(std::uint32_t pid) const;

  // The "/" of a process, opened by name alone.
  UniqueFd root_of(std::uint32_t pid) const;

 private:
  explicit ProcDir(UniqueFd fd);

  OwnFd fd_;
  bool is_procfs_ = false;
  std::optional<std::uint32_t> own_pid_;
  OwnFd newest_pid_file_;
};

// A node in /dev, as sysfs describes it.
struct DeviceNode {
  std::string path;
  std::optional<dev_t> device;

  // A container may have the node under any name, also under that of another card's.
  bool is_behind(const DeviceLink& link) const {
    return device && link.device ? device == link.device : path == link.target;
  }
};

// The node at `path`, with the number that `folder` in sysfs gives it, if any.
Result<DeviceNode> read_device_node(const Dir& folder, std::string path);

// Of the PCI function in `function`: its primary and render nodes, or its VFIO device nodes.
Result<std::vector<DeviceNode>> list_drm_nodes(const Dir& function);
Result<std::vector<DeviceNode>> list_vfio_nodes(const Dir& function);

}  // namespace zes::sysfs
