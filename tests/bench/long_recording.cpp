// Usage: bench_long_recording SECONDS [TENANTS]
// Writes a recording of one card with 7 engines and 24 VFs, of which 8 work, a line a second from
// 2026-03-01. With TENANTS, the working VFs change hands until that many have held them. The exact
// engine-seconds of all go to stderr.

#include <cstdio>
#include <cstdlib>
#include <random>

#include <fmt/core.h>

#include "snapshot/codec.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): the abort names the cause.
int main(int argc, char** argv) {
  using namespace zes;
  if (argc < 2) return 2;
  const auto seconds = std::strtoull(argv[1], nullptr, 10);
  const auto tenants = argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 0;
  constexpr std::uint32_t functions = 25;
  const FunctionTimes zeros(7, std::vector<std::uint64_t>(functions));
  Snapshot snapshot{.stream = "0123456789abcdef",
                    .interval = std::chrono::seconds{1},
                    .backend = "mock",
                    .simulated = true};
  auto& card = snapshot.cards.emplace_back(
      CardState{.info = {{0, 3, 0, 0}, 0x8086, 0xe211, 0, "xe", "Arc Pro B60"},
                .totals = Totals{1'000'000, std::vector<std::uint64_t>(7), zeros, zeros}});
  for (const char* name : {"rcs0", "bcs0", "vcs0", "vcs1", "vecs0", "vecs1", "ccs0"}) {
    card.engines->push_back(*EngineId::parse(name));
  }
  for (std::uint32_t number = 0; number < functions; ++number) {
    card.functions->push_back({PciAddress{0, 3, number / 8, number % 8},
                               Owner{"vm", fmt::format("desk-{:02}", number)},
                               {16, "low"},
                               1U << 30U});
  }
  card.functions->front().owner = std::nullopt;

  std::mt19937_64 random{1};
  std::uint64_t all_us = 0;
  auto& totals = *card.totals;
  for (std::uint64_t second = 0;; ++second) {
    snapshot.time =
        std::chrono::sys_seconds{std::chrono::seconds{1'772'323'200}} + snapshot.elapsed;
    std::fputs(encode(snapshot).c_str(), stdout);
    if (second == seconds) break;
    const std::uint64_t step_us =
        (second + 1) * 1'000'000 + random() % 200 - snapshot.elapsed.count();
    snapshot.elapsed += std::chrono::microseconds{step_us};
    totals.timestamp_us += step_us;
    for (auto& row : *totals.entitled_us) row.assign(functions, row.front() + step_us / functions);
    for (std::uint32_t vf = 1; vf <= 8; ++vf) {
      for (const auto engine : {0U, 1U, 2 + vf % 2}) {
        const auto busy_us = random() % (step_us / 9);
        (*totals.function_busy_us)[engine][vf] += busy_us;
        totals.busy_us[engine] += busy_us;
        all_us += busy_us;
      }
    }
    if (tenants == 0) continue;
    const auto tenant = second * tenants / seconds;
    (*card.functions)[1 + tenant % 8].owner = Owner{"vm", fmt::format("job-{}", tenant)};
  }
  fmt::print(stderr, "{:.6f}\n", static_cast<double>(all_us) / 1e6);
}
