#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "backend/mock/scenario.hpp"
#include "support/toml_file.hpp"

// What the readers of a scenario file's sections share, and those readers.
namespace zes::mock {

std::optional<Duration> read_seconds(const TomlValue& value, double least_s = 0);
std::optional<Duration> read_milliseconds(const TomlValue& value, double least_ms = 0);

// Gives bytes.
std::optional<std::uint64_t> read_mib(const TomlValue& value);

// 0 if it is absent or wrong.
std::uint32_t read_function_number(const TomlValue& value, std::uint32_t most_vfs);

// `owner`, `owner_kind` and `owner_title`.
std::optional<Owner> read_owner(const TomlValue& table, const char* usual_kind);

// The tables of `list`. If it has over `most`, none, and the file is rejected.
std::vector<TomlValue> at_most(std::size_t most, std::string_view plural, const TomlValue& list);

// The value of `result`. Its error rejects the file at the line of `source`.
template <typename T>
std::optional<T> accept(const TomlValue& source, Result<T> result) {
  if (result) return std::move(*result);
  source.reject(describe(result.error()));
  return std::nullopt;
}

// timeline_file.cpp: fills `spec.vfs` and `spec.events`, and gives the most VFs that are ever
// enabled.
std::uint32_t read_timeline(const TomlValue& device, DeviceSpec& spec);

// process_file.cpp: reads [[device.process]] into `spec.processes`, and merges their starts into
// `spec.events`.
void read_processes(const TomlValue& list, DeviceSpec& spec, std::uint32_t most_vfs);

// job_file.cpp: reads [[device.stream]] and [[device.job]]. One reader serves a whole scenario,
// whose devices share a limit on how much simulating a second of their jobs may take.
class JobReader {
 public:
  // `spec.events` must be complete.
  void read(const TomlValue& device, DeviceSpec& spec, std::uint32_t most_vfs);

 private:
  double steps_per_second_ = 0;
};

}  // namespace zes::mock
