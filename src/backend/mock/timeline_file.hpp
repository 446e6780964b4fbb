#pragma once

#include <cstdint>
#include <optional>

#include "backend/mock/scenario.hpp"
#include "support/toml_file.hpp"

// The part of a scenario file that says what happens to a device, and when.
namespace zes::mock {

// Fills `spec.vfs` and `spec.events`, and gives the most VFs that are ever enabled.
std::uint32_t read_timeline(const TomlValue& device, DeviceSpec& spec);

// 0 if it is absent or wrong.
std::uint32_t read_function_number(const TomlValue& value, std::uint32_t most_vfs);

// What was made of `source`; or nothing, and the file is rejected there.
template <typename T>
std::optional<T> accept(const TomlValue& source, Result<T> result) {
  if (result) return std::move(*result);
  source.reject(describe(result.error()));
  return std::nullopt;
}

}  // namespace zes::mock
