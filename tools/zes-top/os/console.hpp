#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "support/error.hpp"

// The process's standard streams and signals.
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

// From now on SIGINT and SIGTERM are requests to stop.
void catch_stop_signals();

// Whom the process works for.
enum class Reader : std::uint8_t { of_stdout, none };

// Returns false, at once, on a request to stop or when the reader has gone.
bool sleep_until(std::chrono::steady_clock::time_point deadline, Reader reader = Reader::of_stdout);

}  // namespace zes::top
