#pragma once

#include <chrono>
#include <string>

namespace zes::top {

// "2026-01-01T12:00:00.000Z"
std::string utc_time(std::chrono::system_clock::time_point time);

}  // namespace zes::top
