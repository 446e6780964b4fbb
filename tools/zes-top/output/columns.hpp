#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// Printable UTF-8 measured in terminal columns, whatever the user's locale.
namespace zes::top {

struct Character {
  char32_t value;
  std::size_t bytes;
  std::size_t columns;
};

Character decode_first_character(std::string_view text);

// `text` must not be empty. A byte that is no UTF-8 counts as U+FFFD.
inline Character first_character(std::string_view text) {
  const auto byte = static_cast<unsigned char>(text.front());
  return byte < 0x80 ? Character{byte, 1, 1} : decode_first_character(text);
}

std::size_t columns_of(std::string_view text);

// The longest start or end of `text` that fits in `columns`.
std::string_view first_columns(std::string_view text, std::size_t columns);
std::string_view last_columns(std::string_view text, std::size_t columns);

// `text` in exactly `columns` (at least 1): padded with spaces, or cut and ended with '~'.
std::string fit_columns(std::string_view text, std::size_t columns);

// Breaks at spaces. A word that is wider than `columns` gets a line of its own.
std::vector<std::string_view> wrap_words(std::string_view text, std::size_t columns);

}  // namespace zes::top
