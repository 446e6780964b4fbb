#include "kernel/perf_event.hpp"

#include <linux/perf_event.h>
#include <sys/syscall.h>

#include <cerrno>
#include <system_error>

#include "support/temp_dir.hpp"

namespace zes::test {
namespace {

UniqueFd open_event(const StandIn& card, const EventRequest& request) {
  const auto field = [](auto value, int shift) {
    return static_cast<std::uint64_t>(value) << shift;
  };
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = std::stoi(read_file("/sys/bus/event_source/devices/" + card.pmu_name() + "/type"));
  attr.config = field(request.event, 0) | field(request.engine.id.instance, 12) |
                field(request.engine.id.engine_class, 20) | field(request.function, 44) |
                field(request.engine.gt, 60);
  attr.sample_period = request.sample_period;
  attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
  // The core itself refuses an event that has neither a process nor a CPU.
  const pid_t pid = request.cpu < 0 ? 0 : -1;
  return UniqueFd{static_cast<int>(
      ::syscall(SYS_perf_event_open, &attr, pid, request.cpu, -1, PERF_FLAG_FD_CLOEXEC))};
}

}  // namespace

int open_error(const StandIn& card, const EventRequest& request) {
  return open_event(card, request) ? 0 : errno;
}

Counter::Counter(const StandIn& card, const EventRequest& request)
    : fd_{open_event(card, request)}, clock_hz_{request.engine.clock_hz} {
  if (!fd_) throw std::system_error{errno, std::generic_category(), "perf_event_open"};
}

Counter::Reading Counter::read() const {
  Reading reading;
  if (::read(fd_.get(), &reading, sizeof reading) != sizeof reading) {
    throw std::system_error{errno, std::generic_category(), "reading a perf event"};
  }
  return reading;
}

std::int64_t Counter::count() const { return read().count; }

double Counter::seconds() const { return static_cast<double>(count()) / clock_hz_; }

double Counter::share() const {
  const auto [ticks, enabled_ns] = read();
  return static_cast<double>(ticks) / clock_hz_ / (static_cast<double>(enabled_ns) / 1e9);
}

}  // namespace zes::test
