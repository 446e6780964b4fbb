#include "zes-top/output/columns.hpp"

#include <clocale>
#include <cwchar>
#include <limits>

namespace zes::top {
namespace {

struct Extent {
  std::size_t bytes = 0;
  std::size_t columns = 0;
};

// What cannot be decoded counts as one column a byte, which is never too little.
Extent first_character(std::string_view text) {
  if (static_cast<unsigned char>(text.front()) < 0x80) return {1, 1};

  static const auto utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const auto usual = ::uselocale(utf8);
  wchar_t character = 0;
  std::mbstate_t state{};
  const std::size_t bytes = std::mbrtowc(&character, text.data(), text.size(), &state);
  const int columns = ::wcwidth(character);
  ::uselocale(usual);
  if (bytes > text.size()) return {1, 1};
  return {bytes, columns < 0 ? 1 : static_cast<std::size_t>(columns)};
}

Extent longest_prefix(std::string_view text, std::size_t max_columns) {
  Extent prefix;
  while (prefix.bytes < text.size()) {
    const Extent next = first_character(text.substr(prefix.bytes));
    if (prefix.columns + next.columns > max_columns) break;
    prefix = {prefix.bytes + next.bytes, prefix.columns + next.columns};
  }
  return prefix;
}

}  // namespace

std::size_t columns_of(std::string_view text) {
  return longest_prefix(text, std::numeric_limits<std::size_t>::max()).columns;
}

std::string_view first_columns(std::string_view text, std::size_t columns) {
  return text.substr(0, longest_prefix(text, columns).bytes);
}

std::string_view last_columns(std::string_view text, std::size_t columns) {
  for (std::size_t left = columns_of(text); !text.empty();) {
    const Extent next = first_character(text);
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

}  // namespace zes::top
