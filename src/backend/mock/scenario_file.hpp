#pragma once

#include "backend/mock/scenario.hpp"
#include "support/toml_file.hpp"

namespace zes::mock {

// Reads and checks the format of docs/simulate.md.
Result<Scenario> read_scenario(const TomlFile& file);

}  // namespace zes::mock
