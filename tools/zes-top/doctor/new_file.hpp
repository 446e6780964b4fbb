#pragma once

#include <string>
#include <string_view>

#include "support/error.hpp"

namespace zes::top::doctor {

// Creates `path` whole or not at all, and replaces nothing. It first drops any privileges.
Result<> write_new_file(const std::string& path, std::string_view bytes);

}  // namespace zes::top::doctor
