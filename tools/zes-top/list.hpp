#pragma once

#include "zes-top/options.hpp"

namespace zes::top {

// Writes the cards, their VFs and the owners to stdout. Gives the exit code.
int run(const ListCommand& command);

}  // namespace zes::top
