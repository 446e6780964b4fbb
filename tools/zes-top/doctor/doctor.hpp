#pragma once

#include "zes-top/options.hpp"

namespace zes::top {

// Prints the checklist, saves a capture if asked to, and gives the exit code.
int run(const DoctorCommand& command);

}  // namespace zes::top
