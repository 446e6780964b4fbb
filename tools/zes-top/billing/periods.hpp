#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/error.hpp"

// Clock time as people type it and bill by it. It is local unless a zone is given.
namespace zes::top {

using WallTime = std::chrono::system_clock::time_point;

// From `since` up to, but not including, `until`.
struct Window {
  WallTime since = WallTime::min();
  WallTime until = WallTime::max();

  bool contains(WallTime time) const { return since <= time && time < until; }
};

enum class Split : std::uint8_t { none, day, month };

// The local day or month that holds `time`.
Window period_of(WallTime time, Split split);

// Whether `text` is a time of day without a date.
bool lacks_date(std::string_view text);

// A time without a date is the latest one by `anchor`. Errors are `invalid`.
Result<WallTime> parse_time(std::string_view text, WallTime now, WallTime anchor);

// "90s", "1h30m", "400d", "2 weeks". It is at most 100 years.
std::optional<std::chrono::seconds> parse_duration(std::string_view text);

}  // namespace zes::top
