#pragma once

#include <cstdint>
#include <optional>

#include "zes-top/os/console.hpp"
#include "zes-top/output/formats.hpp"

namespace zes::top {

// Writes samples to stdout, live or replayed.
class SamplePrinter {
 public:
  // Without a format it writes tables. `if_none` is the outcome until there is a sample.
  SamplePrinter(const Format* format, std::optional<std::uint64_t> count, Result<> if_none)
      : format_{format != nullptr ? format : &table_format},
        count_{count},
        outcome_{std::move(if_none)} {}

  // Tells whether it wants another.
  Result<bool> print(const Sample& sample) {
    if (!any_value_) outcome_ = has_value(sample) ? Result<>{} : fail(explain_no_value(sample));
    any_value_ = outcome_.has_value();
    return write_out(format_->sample(sample, {is_first(), output_width()})).map([&] {
      return ++printed_ != count_;
    });
  }

  bool is_first() const { return printed_ == 0; }
  bool any_value() const { return any_value_; }

  // A failure if no sample told how busy any device was.
  const Result<>& outcome() const { return outcome_; }

 private:
  const Format* format_;
  std::optional<std::uint64_t> count_;
  Result<> outcome_;
  std::uint64_t printed_ = 0;
  bool any_value_ = false;
};

}  // namespace zes::top
