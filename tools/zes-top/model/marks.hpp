#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "zes-top/model/sample.hpp"

// Who is held back and who takes the card. docs/diagnose.md gives the same thresholds.
namespace zes::top {

// Shares of an engine. Only on a full one does a function's load cost another anything.
inline constexpr double full_engine_share = 0.95;
inline constexpr double contender_share = 0.002;  // from here on, a function wants the engine

// Use of the entitlement.
inline constexpr double at_limit_use = 0.9;
inline constexpr double over_share_use = 2;

// Busy time over the fair part: what a function would get if the contenders split the engine by
// their entitlements. Idle functions raise everyone's use, but leave this alone.
inline constexpr double over_fair_part = 1.25;

// `function` and `engine` are indices into `device`, which has the entitlement use of all its
// functions by now. An unknown value never makes a mark.
std::optional<MarkKind> mark_on_engine(const DeviceSample& device, std::size_t function,
                                       std::size_t engine);

// Of several marks, the one on the engine that the function uses most.
std::optional<Mark> find_mark(const DeviceSample& device, std::size_t function);

// "at-limit" or "over-share"
std::string_view mark_name(MarkKind kind);

}  // namespace zes::top
