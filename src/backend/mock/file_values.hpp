#pragma once

#include <cstdint>
#include <optional>

#include "backend/mock/scenario.hpp"
#include "support/toml_file.hpp"

// Values that occur in several parts of a scenario file.
namespace zes::mock {

std::optional<Duration> read_seconds(const TomlValue& value, double least_s = 0);
std::optional<Duration> read_milliseconds(const TomlValue& value, double least_ms = 0);

// Gives bytes.
std::optional<std::uint64_t> read_mib(const TomlValue& value);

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
