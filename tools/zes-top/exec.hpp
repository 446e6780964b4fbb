#pragma once

#include "zes-top/options.hpp"

namespace zes::top {

// Becomes the program. Returns only on failure, with the exit code.
int run(const ExecCommand& command);

}  // namespace zes::top
