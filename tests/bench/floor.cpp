// bench_floor COUNTERS COUNT: the least that a sweep can cost. Reads one group of that many of the
// stand-in's counters COUNT times, paced like bench_client, and prints the median.

#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "pace.hpp"

namespace {

void require(bool holds, const char* call) {
  if (holds) return;
  std::perror(call);
  std::exit(1);
}

// Any type past the kernel's own is the stand-in's.
int open_counter(int leader) {
  perf_event_attr attr{
      .type = PERF_TYPE_MAX, .size = sizeof attr, .read_format = PERF_FORMAT_GROUP};
  attr.disabled = leader < 0;
  const auto fd = ::syscall(SYS_perf_event_open, &attr, -1L, 0L, long{leader}, 0L);
  require(fd >= 0, "perf_event_open");
  return static_cast<int>(fd);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the abort names the cause.
int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: bench_floor COUNTERS COUNT\n", stderr);
    return 2;
  }
  const auto counters = std::stoul(argv[1]);
  const int leader = open_counter(-1);
  for (std::size_t member = 1; member < counters; ++member) open_counter(leader);
  require(::ioctl(leader, PERF_EVENT_IOC_ENABLE, 0) == 0, "ioctl");

  std::vector<std::uint64_t> reply(1 + counters);
  const auto wanted = reply.size() * sizeof reply[0];
  ssize_t got = 0;
  const auto sweep_us = zes::bench::median_sweep_us(
      std::stoul(argv[2]), [&] { got = ::read(leader, reply.data(), wanted); },
      [&] { require(got == static_cast<ssize_t>(wanted), "read"); });
  std::printf("sweep_us %.2f\n", sweep_us);
}
