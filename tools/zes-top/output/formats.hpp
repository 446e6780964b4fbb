#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "zes-top/model/sample.hpp"
#include "zes-top/model/usage.hpp"

namespace zes::top {

struct PrintOptions {
  bool with_header = false;  // for the first sample of an output
  std::size_t width = 80;
};

// One output format. docs/reference.md lists the columns and keys, which can never be taken back.
struct Format {
  const char* flag;

  bool shows_sensors = false;  // which a live sample must then measure

  // What each command writes, and its help for the flag. One without help has no such flag.
  std::string (*sample)(const Sample& sample, const PrintOptions& options);
  const char* monitor_help = nullptr;
  const char* replay_help = nullptr;
  std::string (*list)(const Sample& cards) = nullptr;
  const char* list_help = nullptr;
  std::string (*report)(const Usage& usage, const PrintOptions& options) = nullptr;
  const char* report_help = nullptr;
};

// A new format is a file in this folder that defines its Format, and its name here.
extern const Format table_format, json_format, csv_format;
inline constexpr std::array formats{&table_format, &json_format, &csv_format};

// The other parts of `table_format`.
std::string list_table(const Sample& cards);
std::string usage_table(const Usage& usage, const PrintOptions& options);

// What the formats share.

// "2026-01-01T12:00:00.000Z"
std::string utc_time(std::chrono::system_clock::time_point time);

// "12:00:00", or "2026-01-01 12:00:00"
std::string local_time(std::chrono::system_clock::time_point time, bool with_date = false);

// "PF" or "VF 3"
std::string function_title(const FunctionIdentity& function);

// "SIMULATED (mock data)", "via relay", or nothing for what this process measured.
std::string origin_label(const Sample& sample);

std::string_view row_word(RowKind kind);
std::string figure(std::optional<double> value, double scale, int digits, const char* unknown);

}  // namespace zes::top
