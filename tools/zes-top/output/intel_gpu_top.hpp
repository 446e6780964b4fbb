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

struct RecordOptions {
  bool physical = false;    // each engine, not each class
  bool integrated = false;  // its package is the processor's, not the GPU's
};

// For the sample's one device. Fails unless every engine's load is known (N9).
Result<Record> make_record(const Sample& sample, RecordOptions options);

enum class Style : std::uint8_t { text, csv, json };

// Turns a run of records into one of intel_gpu_top's three outputs, all of it ASCII.
class Formatter {
 public:
  Formatter(Style style, bool to_terminal) : style_{style}, to_terminal_{to_terminal} {}

  // The record, after the header or separator that is due.
  std::string next(const Record& record);

  // What follows the last record.
  std::string end() const;

 private:
  Style style_;
  bool to_terminal_;
  std::optional<Record> first_;  // it fixes the columns
  std::uint64_t written_ = 0;
};

}  // namespace zes::top::igt
