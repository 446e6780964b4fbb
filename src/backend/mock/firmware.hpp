#pragma once

#include <cstdint>
#include <vector>

#include "backend/mock/workload.hpp"

namespace zes::mock {

// A card's raw counters: its workload in ticks, with the faults that real counters have.
class Firmware {
 public:
  // A reference clock of Intel's GPUs.
  static constexpr double ticks_per_second = 19'200'000;
  // Counters start here, as on a card that has long been at work.
  static constexpr std::uint64_t first_ticks = std::uint64_t{1} << 62;

  static std::uint64_t to_ticks(long double ns);

  explicit Firmware(std::size_t engines) : counters_(engines * slots) {}

  // Brings the counters up to `now`, or to the latest lump. Call it before every change to the
  // workload, which keeps no history from before its latest change.
  void update(const Workload& workload, Duration now);

  // The time that `update` would bring the counters up to.
  Duration latest_update(Duration now) const;

  // Both ignore faults that are not about the values of counters.
  void inject(const InjectFault& fault, Duration now);
  void clear(Fault fault);

  // As RawCounters has them: a single function is the whole device.
  void read(std::uint32_t functions, std::vector<std::uint64_t>& ticks) const;

 private:
  struct Counter {
    std::uint64_t worked = 0;
    std::uint64_t error = first_ticks;  // wraps

    std::uint64_t value() const { return worked + error; }
  };

  static constexpr std::size_t whole_device = max_functions;
  static constexpr std::size_t slots = max_functions + 1;

  std::vector<Counter> counters_;       // at [engine * slots + function]
  std::uint64_t origin_ = first_ticks;  // where counters last started
  Duration updated_{};
  Duration lump_{};  // 0: none
  Duration first_lump_{};
};

}  // namespace zes::mock
