#pragma once

#include <string>
#include <string_view>

#include "zes-top/options.hpp"

namespace zes::top {

// The value of ZE_ENABLE_ALT_DRIVERS that puts `library` ahead of `existing`, or of the loader's
// defaults if that is null. Any other copy of the library is left out.
std::string driver_list(std::string_view library, const char* existing);

// Becomes the program. Returns only on failure, with the exit code.
int run(const ExecCommand& command);

}  // namespace zes::top
