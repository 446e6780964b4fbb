#pragma once

#include "zes-top/options.hpp"

namespace zes::top {

// Exports metrics and publishes until a stop is asked for or it cannot start, and then ends the
// process.
int run(const ServeCommand& command);

}  // namespace zes::top
