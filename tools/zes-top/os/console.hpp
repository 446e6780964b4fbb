#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "support/error.hpp"

// The process's standard streams.
namespace zes::top {

inline constexpr int exit_no_data = 1;
inline constexpr int exit_usage = 2;

// Writes the error to stderr, unless its reason is empty, and gives the exit code for it.
int report(const Error& error);

// Call it before the driver opens a file, which would take a closed stdout's number.
Result<> check_stdout_is_open();

// Writes all of `text` to stdout, unbuffered. A closed pipe is no error, but a request to stop.
Result<> write_out(std::string_view text);

// The terminal's columns, or 80 when stdout is no terminal.
std::size_t output_width();

// Reports a problem that lasts once, and again only if it changes or comes back.
class RepeatedWarning {
 public:
  // Without a `remedy`, the problem's own is given.
  explicit RepeatedWarning(std::string remedy = {}) : remedy_{std::move(remedy)} {}

  void update(const std::optional<Error>& problem);

 private:
  std::string remedy_;
  std::string told_;
};

}  // namespace zes::top
