// bench_top_floor COUNTERS: the least that a monitor can do. It looks once at every descriptor of
// the host, and from then on only reads each second, with that many of the stand-in's counters.
// When a node was opened, it looks at each process once.

#include "bare_host.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): the abort names the cause.
int main(int argc, char** argv) {
  zes::bench::BareHost host{argc > 1 ? std::stoul(argv[1]) : 0};
  for (std::size_t second = 0;; ++second, ::sleep(1)) host.read(second);
}
