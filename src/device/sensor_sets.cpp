#include "device/sensor_sets.hpp"

namespace zes {

Result<EnergyCount> EnergyMeter::read() {
  return read_then(
      [&](Result<std::uint64_t> raw_microjoules, const Card& card) -> Result<EnergyCount> {
        if (!raw_microjoules) {
          // A suspend can reset the register, which the kernel then takes for a wrap, and an unbind
          // takes the file away.
          const auto cause = raw_microjoules.error().cause;
          if (cause == Cause::unavailable || cause == Cause::unsupported) tally_.restart();
          return fail(std::move(raw_microjoules.error()));
        }
        if (raw().timestamp_us) return EnergyCount{*raw_microjoules, raw().timestamp_us()};
        return tally_.post(*raw_microjoules, to_us(card.now()));
      });
}

}  // namespace zes
