#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>

namespace zes {

// `text` without white space at either end.
std::string_view trim(std::string_view text);

// Removes from `text` all up to the next `separator`, and that too, and returns the former.
inline std::string_view take_field(std::string_view& text, char separator) {
  const auto field = text.substr(0, text.find(separator));
  text.remove_prefix(field.size() < text.size() ? field.size() + 1 : field.size());
  return field;
}

// What lies between `prefix` and `suffix`; empty if `text` lacks either.
inline std::string_view between(std::string_view text, std::string_view prefix,
                                std::string_view suffix = {}) {
  if (!text.starts_with(prefix)) return {};
  text.remove_prefix(prefix.size());
  return text.ends_with(suffix) ? text.substr(0, text.size() - suffix.size()) : "";
}

// All of `text` if it has no `separator`.
inline std::string_view after_last(std::string_view text, char separator) {
  return text.substr(text.rfind(separator) + 1);
}

// The trimmed rest of the first line that begins with `key`; empty if there is none.
std::string_view value_after(std::string_view lines, std::string_view key);

// The number that is all of `text`, if it fits. No prefix, plus sign or space is accepted.
template <std::integral T>
std::optional<T> parse_number(std::string_view text, int base = 10) {
  T value{};
  const char* end = text.data() + text.size();
  auto [stop, status] = std::from_chars(text.data(), end, value, base);
  if (status != std::errc{} || stop != end) return std::nullopt;
  return value;
}

// Text from outside as valid UTF-8 that cannot steer a terminal: control characters, direction
// overrides and broken sequences each become U+FFFD.
std::string printable(std::string_view text);

// The longest prefix of at most `max_bytes` that does not cut a UTF-8 sequence.
std::string_view utf8_prefix(std::string_view text, std::size_t max_bytes);

}  // namespace zes
