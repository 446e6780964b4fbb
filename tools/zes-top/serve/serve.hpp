#pragma once

#include "zes-top/options.hpp"

namespace zes::top {

// Exports metrics until a stop is asked for, and then ends the process. It returns, with the exit
// code, only if it cannot start.
int run(const ServeCommand& command);

}  // namespace zes::top
