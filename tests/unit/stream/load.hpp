#pragma once

#include <string>

#include "snapshot/codec.hpp"

namespace zes::stream {

inline constexpr std::uint64_t second_us = 1'000'000;

// Second `n` of a programmed load. On ccs0 the PF takes 10% and VF 1 takes 30%, and bcs0 is idle.
// The card draws 75 W, and one process has a quarter of the compute engine.
inline Snapshot load_at(std::uint64_t n, std::string stream = "a", std::uint64_t boot_s = 500) {
  const auto us = n * second_us;
  const auto clock_us = boot_s * second_us + us;
  CardState card{
      .info = {.address = {0, 3, 0, 0}, .vendor_id = 0x8086, .device_id = 0xe211, .driver = "xe"},
      .engines = std::vector<EngineId>{{0, EngineClass::copy, 0}, {0, EngineClass::compute, 0}},
      .functions = std::vector<FunctionState>{{}, {PciAddress{0, 3, 0, 1}, Owner{"vm", "web"}}},
      .source = "xe-pmu",
      .totals = Totals{clock_us,
                       {0, us * 4 / 10},
                       FunctionTimes{{0, 0}, {us / 10, us * 3 / 10}},
                       FunctionTimes{{0, 0}, {us / 2, us / 2}}}};
  // The parts of a card are never read at quite the same moment.
  const auto late_us = n % 2 * 700;
  card.sensors.energy_meters->push_back(
      {.value = EnergyCount{(us + late_us) * 75, clock_us + late_us}});
  card.sensors[temperature_kind]->push_back({.value = 40.0 + static_cast<double>(n)});
  card.processes->push_back(
      {.pid = 7, .name = "job", .since_us = 1, .timestamp_us = clock_us + 2 * late_us});
  card.processes->back().busy_us.back() = (us + 2 * late_us) / 4;
  return {.stream = std::move(stream),
          .time = std::chrono::system_clock::time_point{std::chrono::seconds{1000 + n}},
          .elapsed = std::chrono::seconds{n},
          .interval = std::chrono::seconds{1},
          .backend = "sysfs",
          .cards = {std::move(card)}};
}

// The lines of seconds `from` up to, but without, `to`.
inline std::string load_lines(std::uint64_t from, std::uint64_t to) {
  std::string text;
  for (auto n = from; n < to; ++n) text += encode(load_at(n));
  return text;
}

// The reason for which `result` failed.
inline std::string reason_of(const auto& result) {
  return result ? "no error" : result.error().reason;
}

}  // namespace zes::stream
