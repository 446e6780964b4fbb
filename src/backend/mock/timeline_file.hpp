#pragma once

#include <cstdint>

#include "backend/mock/scenario.hpp"
#include "support/toml_file.hpp"

// The part of a scenario file that says what happens to a device, and when.
namespace zes::mock {

// Fills `spec.vfs` and `spec.events`, and gives the most VFs that are ever enabled.
std::uint32_t read_timeline(const TomlValue& device, DeviceSpec& spec);

}  // namespace zes::mock
