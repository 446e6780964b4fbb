#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "snapshot/snapshot.hpp"

// Snapshots as JSON lines. docs/snapshots.md is the reference.
namespace zes {

inline constexpr std::uint32_t format_version = 1;
inline constexpr std::size_t max_line_bytes = std::size_t{4} << 20;  // without the newline
inline constexpr int max_depth = 32;
inline constexpr std::size_t max_values = std::size_t{1} << 19;  // in a line
// Of every time in microseconds. It is exact as a double, and fits into 63 bits as nanoseconds.
inline constexpr std::uint64_t max_count = std::uint64_t{1} << 52;

// How `encode` starts every line.
inline constexpr std::string_view line_start = R"({"zes_snapshot":)";

// One line, with its newline.
std::string encode(const Snapshot& snapshot);

// A newer version is `unsupported`, and all other damage `invalid`. In what it gives, the lists are
// sorted, all sizes agree, all text is printable, and `functions` has the PF at least.
Result<Snapshot> decode(std::string_view line);

// A line's place in its stream.
struct Stamp {
  std::string stream;
  std::chrono::microseconds elapsed{};
  std::chrono::milliseconds interval{};
  std::chrono::system_clock::time_point time;
};

// Parses only the start of a line, so the rest may be damaged. It gives nothing unless that start
// is as `encode` writes it.
std::optional<Stamp> peek(std::string_view line);

Error line_too_long();

std::string new_stream_id();

}  // namespace zes
