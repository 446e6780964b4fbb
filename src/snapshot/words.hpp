#pragma once

#include <array>
#include <string_view>
#include <utility>

#include "snapshot/snapshot.hpp"

// The format's words for the values of enums, each list in the order of its enum.
namespace zes {

inline constexpr auto cause_words =
    std::to_array<std::string_view>({"permission", "lost", "unsupported", "exhausted",
                                     "unavailable", "invalid", "no_room", "failed"});
inline constexpr auto power_words =
    std::to_array<std::string_view>({"observed", "asleep", "unobserved"});

inline constexpr auto throttle_words = std::to_array<std::pair<std::string_view, bool Throttle::*>>(
    {{"sustained_power", &Throttle::sustained_power},
     {"burst_power", &Throttle::burst_power},
     {"current", &Throttle::current},
     {"thermal", &Throttle::thermal}});

}  // namespace zes
