#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "zes-top/model/waits.hpp"

// Who is held back and who takes the card. docs/diagnose.md gives the same thresholds.
namespace zes::top {

// Use of the entitlement.
inline constexpr double at_limit_use = 0.9;
inline constexpr double over_share_use = 2;

// Busy time over the fair part: what a function would get if the contenders split the engine by
// their entitlements. Idle functions raise everyone's use, but leave this alone.
inline constexpr double over_fair_part = 1.25;

// `function` and `engine` are indices into `device`, which has the entitlement use and the waits
// of all its functions by now. An unknown value never makes a mark.
std::optional<MarkKind> mark_on_engine(const DeviceSample& device, std::size_t function,
                                       std::size_t engine);

bool is_waiting(const DeviceSample& device, std::size_t function, std::size_t engine);

// Whether a function is held back. Where waits are unknown, any mark may mean that.
bool is_contended(const DeviceSample& device);

// Of several marks, the longest wait, or else the one on the engine that the function uses most.
std::optional<Mark> find_mark(const DeviceSample& device, std::size_t function);

// "at-limit", "over-share" or "waiting"
std::string_view mark_name(MarkKind kind);

}  // namespace zes::top
