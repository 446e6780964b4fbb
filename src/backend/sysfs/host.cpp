#include "backend/sysfs/host.hpp"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace zes::sysfs {
namespace {

class LibcSyscalls final : public Syscalls {
 public:
  int perf_event_open(const perf_event_attr& attr, pid_t pid, int cpu, int group_fd,
                      unsigned long flags) override {
    return static_cast<int>(
        ::syscall(SYS_perf_event_open, &attr, long{pid}, long{cpu}, long{group_fd}, flags));
  }

  int ioctl(int fd, unsigned long request, void* argument) override {
    return ::ioctl(fd, request, argument);
  }

  [[gnu::hot]] ssize_t read(int fd, void* buffer, std::size_t bytes) override {
    return ::read(fd, buffer, bytes);
  }
};

}  // namespace

std::shared_ptr<Syscalls> libc_syscalls() { return std::make_shared<LibcSyscalls>(); }

}  // namespace zes::sysfs
