#include "backend/mock/file_values.hpp"

#include <fmt/core.h>

namespace zes::mock {

std::optional<Duration> read_seconds(const TomlValue& value, double least_s) {
  const auto seconds = value.number(least_s, static_cast<double>(longest_run.count()));
  if (!seconds) return std::nullopt;
  return std::chrono::round<Duration>(std::chrono::duration<long double>{*seconds});
}

std::optional<Duration> read_milliseconds(const TomlValue& value, double least_ms) {
  const auto ms = value.number(least_ms, 1000 * static_cast<double>(longest_run.count()));
  if (!ms) return std::nullopt;
  return std::chrono::round<Duration>(std::chrono::duration<long double, std::milli>{*ms});
}

std::optional<std::uint64_t> read_mib(const TomlValue& value) {
  const auto mib = value.integer(0, std::int64_t{1} << 30);
  return mib ? std::optional<std::uint64_t>{*mib << 20} : std::nullopt;
}

std::uint32_t read_function_number(const TomlValue& value, std::uint32_t most_vfs) {
  const auto function = static_cast<std::uint32_t>(value.integer(0, max_vfs).value_or(0));
  if (function <= most_vfs) return function;
  value.reject(fmt::format("there is no function {}: the device has 'vfs' of at most {}", function,
                           most_vfs));
  return 0;
}

}  // namespace zes::mock
