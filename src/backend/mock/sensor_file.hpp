#pragma once

#include "backend/mock/sensor_spec.hpp"
#include "support/toml_file.hpp"

namespace zes::mock {

// Reads [device.sensors], which may be absent.
SensorSpec read_sensors(const TomlValue& table);

}  // namespace zes::mock
