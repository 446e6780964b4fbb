#pragma once

#include "backend/mock/scenario.hpp"
#include "support/toml_file.hpp"

namespace zes::mock {

// Reads [[device.process]] into `spec.processes`, and merges their starts into `spec.events`.
void read_processes(const TomlValue& list, DeviceSpec& spec);

}  // namespace zes::mock
