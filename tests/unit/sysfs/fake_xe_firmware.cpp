#include "unit/sysfs/fake_xe_firmware.hpp"

#include <linux/perf_event.h>

#include <algorithm>
#include <cerrno>
#include <utility>

namespace zes::test {
namespace {

struct XeConfig {
  explicit XeConfig(std::uint64_t config)
      : is_total{(config & 0xfffU) == 3},
        instance(config >> 12U & 0xffU),
        engine_class(config >> 20U & 0xffU),
        function(config >> 44U & 0xffffU),
        gt(config >> 60U) {}

  bool is_total;
  std::uint64_t instance;
  std::uint64_t engine_class;
  std::uint64_t function;
  std::uint64_t gt;
};

}  // namespace

int FakeXeFirmware::perf_event_open(const perf_event_attr& attr, pid_t pid, int cpu, int group_fd,
                                    unsigned long flags) {
  const XeConfig wanted{attr.config};
  const bool exists = std::ranges::any_of(kernel_->cards.at(0).engines, [&](FakeEngine engine) {
    return engine.gt == wanted.gt && engine.engine_class == wanted.engine_class &&
           engine.instance == wanted.instance;
  });
  if (!exists || wanted.function > total_vfs) {
    errno = ENOENT;
    return -1;
  }
  const int fd = kernel_->perf_event_open(attr, pid, cpu, group_fd, flags);
  if (fd < 0) return fd;
  if (group_fd < 0) configs_of_leader_[fd].clear();
  configs_of_leader_[group_fd < 0 ? fd : group_fd].push_back(attr.config);
  return fd;
}

ssize_t FakeXeFirmware::read(int fd, void* buffer, std::size_t bytes) {
  const auto size = kernel_->read(fd, buffer, bytes);
  if (size < 0) return size;
  const auto now = Clock::now();
  auto* value = static_cast<std::uint64_t*>(buffer);
  for (const auto config : configs_of_leader_.at(fd)) {
    auto& count = counts_.try_emplace(config, Count{.read = start_}).first->second;
    const std::chrono::duration<double> age = now - std::exchange(count.read, now);
    const bool gains = XeConfig{config}.is_total && vfs != 0;
    count.ticks += (age.count() + (gains ? gain_s : 0)) * ticks_per_second(config);
    *++value += static_cast<std::uint64_t>(count.ticks);
  }
  after_read();
  return size;
}

double FakeXeFirmware::ticks_per_second(std::uint64_t config) const {
  const XeConfig counter{config};
  if (!has_written) return 0;
  const double hz =
      tick_rate * std::ranges::find(kernel_->cards.at(0).gts, counter.gt, &FakeGt::id)->clock_hz;
  const bool whole_device = vfs == 0 || refusing_gts.contains(counter.gt);
  if (!whole_device && counter.function > vfs) return 0;
  if (!counter.is_total) return pf_is_idle && counter.function == 0 ? 0 : hz * load;
  return whole_device ? hz : hz * entitlement.value_or(1.0 / (vfs + 1));
}

}  // namespace zes::test
