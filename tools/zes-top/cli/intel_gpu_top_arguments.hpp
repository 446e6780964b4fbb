#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/error.hpp"
#include "zes-top/output/intel_gpu_top.hpp"
#include "zes-top/source/intel_gpu_top_filter.hpp"

namespace zes::top::igt {

// Frigate ends the program after 0.5 s, and Unraid wants the second sample of 1 s within 1.5 s.
inline constexpr std::chrono::milliseconds first_interval{100};

struct Arguments {
  bool help = false;
  bool list = false;
  bool physical = false;
  bool bare = false;
  Style style = Style::text;
  std::chrono::milliseconds interval{1000};
  std::optional<std::uint64_t> count;  // none: until stopped
  std::string output = "-";
  std::optional<Filter> filter;
};

// `words` begins with the command's name. Wrong usage is `invalid`.
Result<Arguments> parse_arguments(std::span<char*> words);

std::string_view usage();

}  // namespace zes::top::igt
