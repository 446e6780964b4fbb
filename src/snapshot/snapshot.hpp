#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/card.hpp"
#include "support/clock.hpp"
#include "support/engine_id.hpp"
#include "support/sensors.hpp"

// What one line of a recording or a relay says: all that is known of a host's cards at one moment.
// It needs no earlier line. Whatever could not be read keeps its cause and reason (N9).
namespace zes {

using FunctionTimes = std::vector<std::vector<std::uint64_t>>;  // microseconds, [engine][function]

// Running totals of one moment.
struct Totals {
  std::uint64_t timestamp_us = 0;
  std::vector<std::uint64_t> busy_us;  // [engine], with the time of VFs that are gone
  Result<FunctionTimes> function_busy_us;
  Result<FunctionTimes> entitled_us;
  // What `function_busy_us` leaves out, since a counter was stuck. Empty if none ever was.
  FunctionTimes stuck_us;
};

struct FunctionState {
  std::optional<PciAddress> address;
  Result<std::optional<Owner>> owner;
  Schedule schedule;
  Result<std::uint64_t> vram_quota_bytes;
  Result<std::vector<Holder>> holders;  // empty unless they were asked for
  std::optional<Owner> detected_owner;  // if --owners has replaced it; never encoded
};

template <typename Kind>
struct SensorState {
  std::optional<std::uint32_t> tile;  // none: the whole card
  typename Kind::Facts facts;         // NOLINT(readability-redundant-typename): clang 15 needs it
  Result<typename Kind::Value> value;
};

// In the order of their handles. A kind that the card lacks is an error with the reason.
template <typename Kind>
using StateList = Result<std::vector<SensorState<Kind>>>;

using SensorStates = PerKind<StateList>;

// Calls `visit` with the list of each kind. `states` is a SensorStates, const or not.
void for_each_list(auto& states, auto visit) {
  for_each_kind([&](const auto& kind) { visit(states[kind]); });
}

// Neither is an errno.
inline constexpr int not_recorded_number = -1;
inline constexpr int not_asked_number = -2;

// Stands for a part that its reader had no use for.
inline tl::unexpected<Error> not_asked_for(Cause cause = Cause::unsupported) {
  return fail(Error{cause, "not asked for", {}, not_asked_number});
}

inline bool was_asked_for(const auto& result) {
  return result || result.error().error_number != not_asked_number;
}

// Stands for a key that a line lacks.
inline Error not_recorded() {
  return {Cause::unsupported, "not recorded", {}, not_recorded_number};
}

inline bool is_recorded(const auto& result) {
  return result || result.error().error_number != not_recorded_number;
}

// Every kind is missing, for one reason.
inline SensorStates no_sensors(const Error& why) {
  SensorStates states;
  for_each_list(states, [&](auto& list) { list = fail(why); });
  return states;
}

// As zes_shim_process_t.
struct ProcessState {
  std::uint32_t pid = 0;
  std::string name;
  std::optional<std::uint64_t> memory_bytes;
  std::uint64_t since_us = 0;
  std::uint64_t timestamp_us = 0;
  std::array<std::optional<std::uint64_t>, engine_classes.size()> busy_us;
  std::array<std::uint32_t, engine_classes.size()> engines{};  // 0: as many as the card lists
  std::uint32_t function = 0;
  std::optional<Owner> owner;
  std::optional<std::uint64_t> resident_bytes;
};

struct CardState {
  CardInfo info;
  // Moves when another card takes the address, whose totals are its own.
  std::uint64_t generation = 0;
  Result<std::vector<EngineId>> engines;         // sorted
  Result<std::vector<FunctionState>> functions;  // the PF, then each enabled VF; `lost` if it is
  PowerState power = PowerState::observed;
  std::uint64_t discontinuities = 0;  // this and the next as in zes_shim_device_t
  std::uint64_t unobserved_us = 0;
  std::string source;  // of `totals`, or else of `processes`
  Result<Totals> totals;
  SensorStates sensors;
  Result<std::vector<ProcessState>> processes;  // by pid
};

// How many engines a process's mean for the class is over.
inline std::uint32_t engines_behind(const ProcessState& process, EngineClass engine_class,
                                    const CardState& card) {
  const auto own = process.engines.at(static_cast<std::size_t>(engine_class));
  if (own != 0 || !card.engines) return std::max(own, 1U);
  return std::max<std::uint32_t>(1, static_cast<std::uint32_t>(std::ranges::count(
                                        *card.engines, engine_class, &EngineId::engine_class)));
}

// Why the card has no totals, or none for each function, if so.
inline Result<> check_readable(const CardState& card, bool by_function) {
  if (!card.totals) return fail(card.totals.error());
  const auto& times = card.totals->function_busy_us;
  return by_function && !times ? fail(times.error()) : Result<>{};
}

struct Snapshot {
  // Totals and timestamps can be compared only within one stream.
  std::string stream;
  std::chrono::system_clock::time_point time;
  std::chrono::microseconds elapsed{};   // since the stream began, on a monotonic clock
  std::chrono::milliseconds interval{};  // at which lines are meant to come
  std::string backend;                   // that the writer read
  bool simulated = false;
  bool second_hand = false;      // as in zes_shim_info_t
  std::vector<CardState> cards;  // by address
  std::optional<Error> absence;  // why there is none
  std::string host;              // the writer's; empty if it is not told
};

}  // namespace zes
