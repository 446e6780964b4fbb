#include "support/toml_guard.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "support/small_file.hpp"
#include "support/text.hpp"

namespace zes::toml_guard {
namespace {

using namespace std::string_view_literals;

std::optional<std::string_view> wide_encoding(std::string_view text) {
  if (text.starts_with("\xff\xfe\0\0"sv) || text.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) return "UTF-16";
  // Without a byte order mark, every other byte of ASCII text is zero.
  const auto zero = [&](std::size_t at) { return text[at] == '\0'; };
  if (text.size() >= 4 && zero(0) != zero(1) && zero(0) == zero(2) && zero(1) == zero(3)) {
    return "UTF-16";
  }
  return std::nullopt;
}

// The index of the last byte of the string that opens at `at`. toml++ stops at a string that is
// never closed, so what follows one does not matter.
std::size_t string_end(std::string_view text, std::size_t at) {
  const char quote = text[at];
  const std::string_view triple = quote == '"' ? R"(""")" : "'''";
  const bool multiline = text.substr(at).starts_with(triple);
  for (at += multiline ? triple.size() : 1; at < text.size(); ++at) {
    if (text[at] == '\\' && quote == '"') {
      ++at;
    } else if (multiline && text.substr(at).starts_with(triple)) {
      // Quotes just before the closing three belong to the string.
      return std::min(text.find_first_not_of(quote, at), text.size()) - 1;
    } else if (!multiline && (text[at] == quote || text[at] == '\n')) {
      return at;
    }
  }
  return text.size();
}

// Follows the punctuation outside strings and comments.
class Shape {
 public:
  // The limit that `byte` breaks, if any.
  std::optional<std::string> take(char byte) {
    switch (byte) {
      case '[':
      case '{': ++depth_; break;
      case ']':
      case '}': depth_ -= depth_ > 0 ? 1 : 0; return std::nullopt;
      case '.': ++key_parts_; break;
      case '=':
      case ',': key_parts_ = 1; break;
      case '\n': key_parts_ = 1; return std::nullopt;
      default: return std::nullopt;
    }
    if (depth_ > max_nesting) return fmt::format("nested more than {} levels deep", max_nesting);
    if (key_parts_ > max_key_parts) {
      return fmt::format("a dotted key has more than {} parts", max_key_parts);
    }
    if (++items_ > max_items) return fmt::format("more than {} keys and values", max_items);
    return std::nullopt;
  }

 private:
  std::size_t depth_ = 0;
  std::size_t key_parts_ = 1;
  std::size_t items_ = 0;
};

}  // namespace

std::optional<Violation> check(std::string_view text) {
  if (text.size() > small_file_bytes) {
    return Violation{.cause = fmt::format("is larger than {} MiB", small_file_bytes >> 20)};
  }
  if (const auto encoding = wide_encoding(text)) {
    return Violation{1, fmt::format("the file is {}; save it as UTF-8", *encoding)};
  }
  Shape shape;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"' || text[at] == '\'') {
      at = string_end(text, at);
    } else if (text[at] == '#') {
      at = std::min(text.find('\n', at), text.size()) - 1;
    } else if (auto cause = shape.take(text[at])) {
      const auto line = 1 + std::ranges::count(text.substr(0, at), '\n');
      return Violation{static_cast<std::uint32_t>(line), std::move(*cause)};
    }
  }
  return std::nullopt;
}

Error located(std::string_view name, const Violation& violation) {
  const auto line = violation.line == 0 ? "" : fmt::format(":{}", violation.line);
  return {Cause::invalid, printable(fmt::format("{}{}: {}", name, line, violation.cause))};
}

}  // namespace zes::toml_guard
