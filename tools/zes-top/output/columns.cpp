#include "zes-top/output/columns.hpp"

#include <algorithm>
#include <limits>

#include <utf8proc.h>

namespace zes::top {
namespace {

struct Extent {
  std::size_t bytes = 0;
  std::size_t columns = 0;
};

// Terminals and ncurses go by the C library, which differs from utf8proc for these two kinds.
std::size_t columns_for(utf8proc_int32_t value) {
  const auto& kind = *utf8proc_get_property(value);
  if (kind.category == UTF8PROC_CATEGORY_MC) return std::max(1U, unsigned{kind.charwidth});
  const bool joins_hangul =
      kind.boundclass == UTF8PROC_BOUNDCLASS_V || kind.boundclass == UTF8PROC_BOUNDCLASS_T;
  return joins_hangul ? 0 : kind.charwidth;
}

Extent longest_prefix(std::string_view text, std::size_t max_columns) {
  Extent prefix;
  while (prefix.bytes < text.size()) {
    const Character next = first_character(text.substr(prefix.bytes));
    if (prefix.columns + next.columns > max_columns) break;
    prefix = {prefix.bytes + next.bytes, prefix.columns + next.columns};
  }
  return prefix;
}

}  // namespace

Character decode_first_character(std::string_view text) {
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  utf8proc_int32_t value = 0;
  const auto size = utf8proc_iterate(bytes, std::ssize(text), &value);
  if (size < 0) return {U'\uFFFD', 1, 1};
  return {static_cast<char32_t>(value), static_cast<std::size_t>(size), columns_for(value)};
}

std::size_t columns_of(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return text.size();
  return longest_prefix(text, std::numeric_limits<std::size_t>::max()).columns;
}

std::string_view first_columns(std::string_view text, std::size_t columns) {
  return text.substr(0, longest_prefix(text, columns).bytes);
}

std::string_view last_columns(std::string_view text, std::size_t columns) {
  for (std::size_t left = columns_of(text); !text.empty();) {
    const Character next = first_character(text);
    if (left <= columns && next.columns > 0) break;  // a combining mark goes with its letter
    text.remove_prefix(next.bytes);
    left -= next.columns;
  }
  return text;
}

std::string fit_columns(std::string_view text, std::size_t columns) {
  const std::string_view mark = columns_of(text) > columns ? "~" : "";
  const Extent kept = longest_prefix(text, columns - mark.size());
  return std::string{text.substr(0, kept.bytes)}.append(mark).append(
      columns - mark.size() - kept.columns, ' ');
}

std::vector<std::string_view> wrap_words(std::string_view text, std::size_t columns) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const auto room = first_columns(text, columns).size();
    auto end = room == text.size() ? room : text.rfind(' ', room);
    if (end == std::string_view::npos) end = std::min(text.find(' '), text.size());
    lines.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return lines;
}

}  // namespace zes::top
