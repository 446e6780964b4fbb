#pragma once

#include <string>

#include "zes-top/model/usage.hpp"

// docs/reference.md lists the columns and keys, which can never be taken back.
namespace zes::top {

std::string usage_table(const Usage& usage);
std::string usage_csv(const Usage& usage);
std::string usage_json(const Usage& usage);

}  // namespace zes::top
