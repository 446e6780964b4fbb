// bench_floor COUNTERS COUNT: the least that a sweep can cost. Reads one group of that many of the
// stand-in's counters COUNT times, paced like bench_client, and prints the median.

#include <cstdio>
#include <string>

#include "bare_group.hpp"
#include "pace.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): the abort names the cause.
int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: bench_floor COUNTERS COUNT\n", stderr);
    return 2;
  }
  zes::bench::BareGroup group{std::stoul(argv[1])};
  const auto sweep_us = zes::bench::median_sweep_us(
      std::stoul(argv[2]), [&] { group.read(); }, [] {});
  std::printf("sweep_us %.2f\n", sweep_us);
}
