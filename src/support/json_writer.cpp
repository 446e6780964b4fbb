#include "support/json_writer.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/compile.h>
#include <nlohmann/json.hpp>

namespace zes {

JsonWriter& JsonWriter::key(std::string_view name) {
  open("\"");
  text_.append(name).append("\":");
  return *this;
}

// A whole number keeps its point, for readers that tell integers from other numbers.
void JsonWriter::value(double number) {
  if (!std::isfinite(number)) return null();
  std::array<char, 32> buffer;
  const std::string_view digits{buffer.data(),
                                fmt::format_to(buffer.data(), FMT_COMPILE("{}"), number)};
  token(digits);
  if (digits.find_first_of(".e") == std::string_view::npos) text_ += ".0";
}

void JsonWriter::value(std::string_view text) {
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (!std::ranges::all_of(text, is_plain)) {
    return token(
        nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
  token("\"");
  text_.append(text) += '"';
}

std::string JsonWriter::line() && { return std::move(text_) + '\n'; }

void JsonWriter::integer(std::uint64_t number) {
  const fmt::format_int digits{number};
  token({digits.data(), digits.size()});
}

void JsonWriter::token(std::string_view text) {
  if (std::exchange(after_value_, true)) text_ += ',';
  text_ += text;
}

void JsonWriter::open(std::string_view bracket) {
  token(bracket);
  after_value_ = false;
}

void JsonWriter::close(char bracket) {
  text_ += bracket;
  after_value_ = true;
}

}  // namespace zes
