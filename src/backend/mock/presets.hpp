#pragma once

#include <string_view>

#include "support/toml_file.hpp"

namespace zes::mock {

// The built-in scenario of this name; empty is the default.
Result<TomlFile> open_preset(std::string_view name);

}  // namespace zes::mock
