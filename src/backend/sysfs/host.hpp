#pragma once

#include <sys/types.h>

#include <cstddef>
#include <memory>

#include "backend/sysfs/dir.hpp"
#include "backend/sysfs/owners/holders.hpp"
#include "backend/sysfs/proc/proc_scan.hpp"
#include "backend/sysfs/uevents.hpp"

struct perf_event_attr;

namespace zes::sysfs {

// The calls that a tree of files cannot answer. As in libc, a failure is -1 with errno set.
class Syscalls {
 public:
  virtual ~Syscalls() = default;

  virtual int perf_event_open(const perf_event_attr& attr, pid_t pid, int cpu, int group_fd,
                              unsigned long flags) = 0;
  virtual int ioctl(int fd, unsigned long request, void* argument) = 0;
  virtual ssize_t read(int fd, void* buffer, std::size_t bytes) = 0;
};

// These go through libc's own functions, so that a preloaded library can answer them.
std::shared_ptr<Syscalls> libc_syscalls();

// All that the backend sees of the machine.
struct Host {
  Dir root;
  std::shared_ptr<Syscalls> syscalls;
  std::shared_ptr<PciUevents> uevents = std::make_shared<PciUevents>(root);
  std::shared_ptr<ProcScan> processes = std::make_shared<ProcScan>(root);
  std::shared_ptr<HolderCache> holders = std::make_shared<HolderCache>(processes);
};

}  // namespace zes::sysfs
