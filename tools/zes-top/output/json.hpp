#pragma once

#include <string>

#include "zes-top/model/sample.hpp"

namespace zes::top {

// One line, with its newline. docs/reference.md lists the keys, which can never be taken back.
std::string json_view(const Sample& sample);

// Likewise for `zes-top list`.
std::string json_list(const Sample& cards);

}  // namespace zes::top
