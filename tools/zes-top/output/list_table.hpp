#pragma once

#include <string>

#include "zes-top/model/sample.hpp"

namespace zes::top {

// A line for each card, and below it one for each VF with its owner.
std::string list_table(const Sample& cards);

}  // namespace zes::top
