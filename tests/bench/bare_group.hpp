#pragma once

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace zes::bench {

// One group of the stand-in's counters. A call that fails ends the program.
class BareGroup {
 public:
  explicit BareGroup(std::size_t counters) : leader_{open_counter(-1)}, reply_(1 + counters) {
    for (std::size_t member = 1; member < counters; ++member) open_counter(leader_);
    require(::ioctl(leader_, PERF_EVENT_IOC_ENABLE, 0) == 0, "ioctl");
  }

  void read() {
    const auto wanted = reply_.size() * sizeof reply_[0];
    require(::read(leader_, reply_.data(), wanted) == static_cast<ssize_t>(wanted), "read");
  }

  std::size_t size() const { return reply_.size() - 1; }
  std::uint64_t value(std::size_t counter) const { return reply_[1 + counter]; }

 private:
  static void require(bool holds, const char* call) {
    if (holds) return;
    std::perror(call);
    std::exit(1);
  }

  // Any type past the kernel's own is the stand-in's.
  static int open_counter(int leader) {
    perf_event_attr attr{
        .type = PERF_TYPE_MAX, .size = sizeof attr, .read_format = PERF_FORMAT_GROUP};
    attr.disabled = leader < 0;
    const auto fd = ::syscall(SYS_perf_event_open, &attr, -1L, 0L, long{leader}, 0L);
    require(fd >= 0, "perf_event_open");
    return static_cast<int>(fd);
  }

  int leader_;
  std::vector<std::uint64_t> reply_;
};

}  // namespace zes::bench
