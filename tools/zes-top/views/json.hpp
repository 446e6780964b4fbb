#pragma once

#include <string>

#include "zes-top/sample.hpp"

namespace zes::top {

// One line, with its newline. docs/zes-top.md lists the keys, which can never be taken back.
std::string json_view(const Sample& sample);

}  // namespace zes::top
