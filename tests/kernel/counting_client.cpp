// Counts what the benchmark's sweep costs, under any driver, and prints lines of NAME VALUE.
//
//   counting_client SWEEPS READS_FILE
//
// The first sweeps, between which the tick rate is checked, are not counted: after them, the client
// clears the stand-in's file `reads`.

#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "bench/pace.hpp"
#include "bench/sweeper.hpp"

extern "C" unsigned long allocations_so_far();  // bench/heap.c

namespace {

using namespace zes::bench;

long perf_descriptors() {
  namespace fs = std::filesystem;
  long count = 0;
  for (const auto& entry : fs::directory_iterator{"/proc/self/fd"}) {
    if (fs::read_symlink(entry) == "anon_inode:[perf_event]") ++count;
  }
  return count;
}

// On any file, as the kernel counts them. This takes one itself, which shows in the next answer.
long read_calls() {
  std::ifstream io{"/proc/self/io"};
  std::string word;
  while (io >> word && word != "syscr:") {
  }
  long calls = 0;
  require(static_cast<bool>(io >> calls), "/proc/self/io has no syscr");
  return calls;
}

long allocations() { return static_cast<long>(allocations_so_far()); }

void report(const char* name, long value) { std::printf("%s %ld\n", name, value); }

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the abort names the cause.
int main(int argc, char** argv) {
  require(argc == 3, "usage: counting_client SWEEPS READS_FILE");
  const long sweeps = std::stol(argv[1]);

  Sweeper sweeper;
  report("descriptors_before_reading", perf_descriptors());
  auto allocations_before = allocations();
  sweeper.sweep();
  report("first_sweep_allocations", allocations() - allocations_before);
  sweeper.check_timestamps();
  std::this_thread::sleep_for(std::chrono::milliseconds{50});
  sweeper.sweep();
  require(static_cast<bool>(std::ofstream{argv[2]} << '\n'
                                                   << std::flush),
          "cannot clear READS_FILE");

  const auto start = Clock::now();
  const long reads_before = read_calls() + 1;
  allocations_before = allocations();
  for (long sweep = 0; sweep < sweeps; ++sweep) {
    pause_between_sweeps();
    sweeper.sweep();
    sweeper.check_timestamps();
  }
  report("steady_allocations", allocations() - allocations_before);
  report("read_calls", read_calls() - reads_before);
  report("elapsed_ms", static_cast<long>(microseconds_since(start) / 1000));
  report("descriptors", perf_descriptors());
}
