#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "zes-top/output/intel_gpu_top_record.hpp"

namespace zes::top::igt {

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
