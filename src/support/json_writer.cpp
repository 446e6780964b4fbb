#include "support/json_writer.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/compile.h>
#include <nlohmann/json.hpp>

namespace zes {

// A whole number keeps its point, for readers that tell integers from other numbers.
void JsonWriter::value(double number) {
  if (!std::isfinite(number)) return null();
  std::array<char, 32> buffer;
  const std::string_view digits{buffer.data(),
                                fmt::format_to(buffer.data(), FMT_COMPILE("{}"), number)};
  token(digits);
  if (digits.find_first_of(".e") == std::string_view::npos) append(".0");
}

void JsonWriter::value(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (!std::ranges::all_of(text, is_plain)) {
    return token(
        nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
  token("\"");
  append(text);
  *take(1) = '"';
}

std::string JsonWriter::line() && {
  *take(1) = '\n';
  text_.resize(size_);
  return std::move(text_);
}

void JsonWriter::grow(std::size_t bytes) {
  text_.resize(std::max(2 * text_.size(), size_ + bytes + 1024));
}

}  // namespace zes
