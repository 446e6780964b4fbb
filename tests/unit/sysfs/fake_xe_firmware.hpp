#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "backend/backend.hpp"
#include "unit/sysfs/fake_kernel.hpp"

namespace zes::test {

// Makes a FakeKernel's first card behave as xe does: it opens only the counters that it has, and
// its total ticks run with the clock.
class FakeXeFirmware final : public sysfs::Syscalls {
 public:
  explicit FakeXeFirmware(std::shared_ptr<FakeKernel> kernel) : kernel_{std::move(kernel)} {}

  unsigned vfs = 0;
  unsigned total_vfs = 63;
  std::set<std::uint64_t> refusing_gts;  // on which every function gives the whole device
  std::optional<double> entitlement;     // of each enabled function; by default an equal part
  double load = 0;                       // of each function, on top of the kernel's fixed counts
  bool pf_is_idle = false;
  double tick_rate = 1;  // over the reference clock
  bool has_written = true;
  // xe's gain at each read of a total under a fractional entitlement; it is 33 µs at most.
  double gain_s = 0;
  std::function<void()> after_read = [] {};

  int perf_event_open(const perf_event_attr& attr, pid_t pid, int cpu, int group_fd,
                      unsigned long flags) override;
  int ioctl(int fd, unsigned long request, void* argument) override {
    return kernel_->ioctl(fd, request, argument);
  }
  ssize_t read(int fd, void* buffer, std::size_t bytes) override;

 private:
  double ticks_per_second(std::uint64_t config) const;

  std::shared_ptr<FakeKernel> kernel_;
  std::map<int, std::vector<std::uint64_t>> configs_of_leader_;
  struct Count {
    double ticks = 0;
    Time read;
  };
  std::map<std::uint64_t, Count> counts_;  // by config, shared by all events as in xe
  Time start_ = Clock::now();
};

}  // namespace zes::test
