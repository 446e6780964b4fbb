#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "zes-top/model/sample.hpp"

// How long a function's work can wait for an engine: for one turn of each other function. No
// counter tells that, so it is estimated from shares and quanta. docs/diagnose.md has the model.
namespace zes::top {

// Shares of an engine. Only on a full one does a function's load cost another anything.
inline constexpr double full_engine_share = 0.95;
inline constexpr double contender_share = 0.002;  // from here on, a function wants the engine

// However short the rounds, a frame's work comes in one piece. No counter tells the frame rate.
inline constexpr double frame_ms = 1000.0 / 30;

// A wait counts as long as the longest from this part of it. Of such victims, the one that wants
// most of the engine is named first.
inline constexpr double like_wait = 0.8;

// For how long one function holds the engine in a round.
struct Turn {
  double ms = 0;
  double used = 0;  // the part of its quantum that it takes on average; 1 if it never yields
};

// The turn of each function, as `waiter` meets it. None if a share or a quantum that bears on
// them is unknown.
std::optional<std::vector<Turn>> turns_before(const DeviceSample& device, std::size_t waiter,
                                              std::size_t engine);

// Their sum.
std::optional<Wait> wait_of(const DeviceSample& device, std::size_t waiter, std::size_t engine);

// An unlimited timeout counts as 0 too: work that can be preempted at all then ends in time.
inline double timeout_ms(const Profile& profile) {
  return profile.preempt_timeout_us.value_or(0) / 1e3;
}

// Fills in the `waits` of all functions, which must have their shares.
void add_waits(DeviceSample& device);

}  // namespace zes::top
