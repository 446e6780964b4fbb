#pragma once

#include <chrono>
#include <cstddef>
#include <string>

#include "support/error.hpp"

namespace zes {

inline constexpr std::size_t small_file_bytes = std::size_t{4} << 20;

// A file or pipe that the user named. It stops soon after `small_file_bytes`. Errors are `invalid`.
Result<std::string> read_small_file(const std::string& path, std::chrono::milliseconds patience);

}  // namespace zes
