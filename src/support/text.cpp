#include "support/text.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace zes {
namespace {

bool is_continuation(char byte) { return (static_cast<unsigned char>(byte) & 0xc0U) == 0x80U; }

struct CodePoint {
  char32_t value;
  std::size_t bytes;
};

std::optional<CodePoint> decode_first(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto bytes = static_cast<std::size_t>(std::countl_one(lead));
  if (bytes == 0) return CodePoint{lead, 1};
  if (bytes == 1 || bytes > 4 || bytes > text.size()) return std::nullopt;

  char32_t value = lead & (0x7fU >> bytes);
  for (char byte : text.substr(1, bytes - 1)) {
    if (!is_continuation(byte)) return std::nullopt;
    value = value << 6U | (static_cast<unsigned char>(byte) & 0x3fU);
  }
  constexpr std::array<char32_t, 3> shortest{0x80, 0x800, 0x10000};
  const bool surrogate = value >= 0xd800 && value <= 0xdfff;
  if (value < shortest[bytes - 2] || value > 0x10ffff || surrogate) return std::nullopt;
  return CodePoint{value, bytes};
}

bool steers_terminal(char32_t value) {
  return value < 0x20 || (value >= 0x7f && value <= 0x9f) ||  // C0, DEL and C1
         (value >= 0x2028 && value <= 0x202e) ||              // line breaks, direction overrides
         (value >= 0x2066 && value <= 0x2069);                // direction isolates
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  const auto first = text.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(space) - first + 1);
}

std::string_view value_after(std::string_view lines, std::string_view key) {
  while (!lines.empty()) {
    const auto line = take_field(lines, '\n');
    if (line.starts_with(key)) return trim(line.substr(key.size()));
  }
  return {};
}

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; })) {
    return std::string{text};
  }
  std::string out;
  while (!text.empty()) {
    const auto point = decode_first(text);
    const auto bytes = point ? point->bytes : 1;
    out += point && !steers_terminal(point->value) ? text.substr(0, bytes) : "\uFFFD";
    text.remove_prefix(bytes);
  }
  return out;
}

std::string_view utf8_prefix(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return text;
  while (max_bytes > 0 && is_continuation(text[max_bytes])) --max_bytes;
  return text.substr(0, max_bytes);
}

}  // namespace zes
