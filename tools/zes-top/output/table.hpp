#pragma once

#include <cstddef>
#include <string>

#include "zes-top/model/sample.hpp"

namespace zes::top {

// Functions by engines, as plain text that ends with an empty line. Each tile gets a block, or
// several if its engines do not fit into `width` columns.
std::string table_view(const Sample& sample, std::size_t width);

}  // namespace zes::top
