// The Sysman program that every driver is measured with.
//
//   bench_client sweep COUNT   the first sweep and COUNT more, 2 ms apart; prints nothing
//   bench_client time COUNT    the same, and then prints lines of NAME VALUE
//
// It fails if a call fails, or if any timestamp stands still from one sweep to the next.

#include <cstdio>
#include <string>
#include <string_view>

#include "pace.hpp"
#include "peak_memory.hpp"
#include "sweeper.hpp"

using namespace zes::bench;

// NOLINTNEXTLINE(bugprone-exception-escape): the abort names the cause.
int main(int argc, char** argv) {
  const std::string_view mode = argc == 3 ? argv[1] : "";
  require(mode == "sweep" || mode == "time", "usage: bench_client sweep|time COUNT");

  // The loader opens the driver in zesInit.
  const auto start = Clock::now();
  Sweeper sweeper;
  sweeper.sweep();
  const auto start_us = microseconds_since(start);

  const auto sweep_us = median_sweep_us(
      std::stoul(argv[2]), [&] { sweeper.sweep(); }, [&] { sweeper.check_timestamps(); });
  if (mode == "sweep") return 0;
  std::printf("engine_handles %zu\nvf_handles %zu\nstart_us %.0f\nsweep_us %.2f\npeak_kib %ld\n",
              sweeper.engine_handles(), sweeper.vf_handles(), start_us, sweep_us,
              peak_resident_kib());
}
