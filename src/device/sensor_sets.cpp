#include "device/sensor_sets.hpp"

namespace zes {
namespace {

struct TimedCount {
  Result<std::uint64_t> microjoules;
  Time time;
};

// The kernel gives no timestamp with a count. If the thread was held up around the read, the clock
// does not tell when the count was taken, so it reads again.
TimedCount read_count(const EnergySensor& sensor, const Card& card) {
  constexpr std::chrono::milliseconds held_up{2};
  constexpr int most_tries = 3;
  for (int tries = 1;; ++tries) {
    const Time before = card.now();
    TimedCount count{sensor.read(), card.last_read_at()};
    if (!count.microjoules || count.time - before < held_up || tries == most_tries) return count;
  }
}

}  // namespace

Result<EnergyCount> EnergyMeter::read() {
  return in_turn([&](const Card& card) -> Result<EnergyCount> {
    auto [raw_microjoules, time] = read_count(raw(), card);
    if (!raw_microjoules) {
      // A suspend can reset the register, which the kernel then takes for a wrap, and an unbind
      // takes the file away.
      const auto cause = raw_microjoules.error().cause;
      if (cause == Cause::unavailable || cause == Cause::unsupported) tally_.restart();
      return fail(std::move(raw_microjoules.error()));
    }
    if (raw().timestamp_us) return EnergyCount{*raw_microjoules, raw().timestamp_us()};
    return tally_.post(*raw_microjoules, to_us(time));
  });
}

}  // namespace zes
