#pragma once

#include <cstddef>
#include <string>

#include "zes-top/model/sample.hpp"

namespace zes::top {

// A row for each process, busiest first, and the partial sum if there is one. Empty without either.
std::string process_table(const DeviceSample& device, std::size_t width);

}  // namespace zes::top
