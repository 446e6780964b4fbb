#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/error.hpp"
#include "zes-top/model/sample.hpp"

namespace zes::top::igt {

struct Load {
  std::string key;      // in JSON: "Video", or for one engine "Video/1"
  std::string heading;  // of a column: "VCS" or "VCS/1"
  double percent = 0;
};

struct Client {
  std::uint32_t pid = 0;
  std::string name;
  std::vector<Load> classes;  // each the sum over its engines, so it may pass 100
  const char* region = "";    // of its memory
  std::optional<std::uint64_t> total_bytes;
  std::optional<std::uint64_t> resident_bytes;
};

// A sample in intel_gpu_top's names and units. What is empty was not measured.
struct Record {
  double period_ms = 0;
  std::optional<double> requested_mhz;
  std::optional<double> actual_mhz;
  std::optional<double> gpu_watts;
  std::optional<double> package_watts;
  bool has_gpu_meter = false;  // even if it gave nothing this time
  bool has_package_meter = false;
  std::vector<Load> engines;  // a class is the mean of its engines
  std::optional<std::vector<Client>> clients;
};

// `physical` is for each engine, not each class. Fails unless every engine's load is known (N9),
// or the kernel has no counters and its processes stand in.
Result<Record> make_record(const DeviceSample& device, std::chrono::microseconds interval,
                           bool physical);

enum class Style : std::uint8_t { text, csv, json };

// Turns a run of records into one of intel_gpu_top's three outputs, all of it ASCII.
class Formatter {
 public:
  // `bare` JSON has no brackets.
  Formatter(Style style, bool bare, bool to_terminal)
      : style_{style}, bare_{bare}, to_terminal_{to_terminal} {}

  // The record, after the header or separator that is due.
  std::string next(const Record& record);

  // What follows the last record.
  std::string end() const;

 private:
  Style style_;
  bool bare_;
  bool to_terminal_;
  std::optional<Record> first_;  // it fixes the columns
  std::uint64_t written_ = 0;
};

}  // namespace zes::top::igt
