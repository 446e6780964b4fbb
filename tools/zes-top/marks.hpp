#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "zes-top/sample.hpp"

// Who is held back and who takes the card. docs/zes-top.md gives the same thresholds.
namespace zes::top {

// Shares of an engine. Only on a full one does a function's load cost another anything.
inline constexpr double full_engine_share = 0.9;
inline constexpr double neighbour_share = 0.01;  // from here on, a function uses the engine

// Use of the entitlement.
inline constexpr double at_limit_least_use = 0.9;
inline constexpr double at_limit_most_use = 1.25;
inline constexpr double over_share_use = 2;

// `function` and `engine` are indices into `device`. An unknown value never makes a mark.
std::optional<MarkKind> mark_on_engine(const DeviceSample& device, std::size_t function,
                                       std::size_t engine);

// Of several marks, the one on the engine that the function uses most.
std::optional<Mark> find_mark(const DeviceSample& device, std::size_t function);

// "at-limit" or "over-share"
std::string_view mark_name(MarkKind kind);

}  // namespace zes::top
