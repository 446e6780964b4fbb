#include "support/toml_file.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <numeric>
#include <variant>

#include <fmt/format.h>
#include <toml++/toml.h>

#include "support/small_file.hpp"
#include "support/text.hpp"
#include "support/toml_guard.hpp"

namespace zes {

// A copy of toml++'s tree, which keeps its header, slow to compile, within this file.
struct TomlNode {
  struct Date {};
  struct Array {
    std::vector<TomlNode> items;
  };
  struct Table {
    std::vector<TomlNode> items;
  };

  std::string key;
  std::uint32_t line = 1;
  std::variant<Date, bool, double, std::string, Array, Table> value;

  std::string_view type() const {
    constexpr std::array types{"a date or time", "a boolean", "a number",
                               "a string",       "an array",  "a table"};
    return types.at(value.index());
  }
};

struct TomlDocument {
  std::string name;
  TomlNode root;
  std::optional<Error> rejection;
};

namespace {

TomlNode copy_tree(const toml::node& from, std::string_view key) {
  TomlNode node{std::string{key}, std::max(from.source().begin.line, 1U)};
  if (const auto* table = from.as_table()) {
    auto& items = node.value.emplace<TomlNode::Table>().items;
    for (const auto& [name, item] : *table) items.push_back(copy_tree(item, name.str()));
    std::ranges::stable_sort(items, {}, &TomlNode::line);
  } else if (const auto* array = from.as_array()) {
    auto& items = node.value.emplace<TomlNode::Array>().items;
    for (const auto& item : *array) items.push_back(copy_tree(item, {}));
  } else if (const auto* text = from.as_string()) {
    node.value = text->get();
  } else if (const auto* whole = from.as_integer()) {
    node.value = static_cast<double>(whole->get());
  } else if (const auto* real = from.as_floating_point()) {
    node.value = real->get();
  } else if (const auto* flag = from.as_boolean()) {
    node.value = flag->get();
  }
  return node;
}

char lower(char letter) {
  return static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
}

// Levenshtein's distance, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    auto diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const auto replaced = diagonal + (lower(letter) == lower(b[i - 1]) ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

constexpr std::size_t longest_quote_bytes = 60;

}  // namespace

std::string in_quotes(std::string_view text) {
  const auto shown = utf8_prefix(text, longest_quote_bytes);
  return fmt::format("'{}{}'", printable(shown), shown.size() < text.size() ? "..." : "");
}

std::string suggest(std::string_view word, std::span<const std::string_view> words) {
  word = word.substr(0, longest_quote_bytes);
  const auto distance = [&](std::string_view known) {
    // A key without its unit, "period" for "period_s", is near however long the unit is, but
    // not as near as a slip of one letter: "vf" means "vfs", not "vf_change".
    if (word == known.substr(0, known.rfind('_'))) return std::pair{std::size_t{1}, true};
    return std::pair{edit_distance(word, known), false};
  };
  const auto nearest = std::ranges::min_element(words, {}, distance);
  if (nearest != words.end() && distance(*nearest).first <= (word.size() + 2) / 3) {
    return fmt::format("did you mean '{}'?", *nearest);
  }
  return fmt::format("expected one of {}", fmt::join(words, ", "));
}

template <typename T>
const T* TomlValue::get(std::string_view wanted) const {
  if (!node_) return nullptr;
  const auto* value = std::get_if<T>(&node_->value);
  if (!value) reject(fmt::format("{} takes {}, not {}", in_quotes(key_), wanted, node_->type()));
  return value;
}

bool TomlValue::is_array() const {
  return node_ && std::holds_alternative<TomlNode::Array>(node_->value);
}

bool TomlValue::is_string() const {
  return node_ && std::holds_alternative<std::string>(node_->value);
}

TomlValue TomlValue::operator[](std::string_view key) const {
  if (const auto* table = get<TomlNode::Table>("a table")) {
    const auto found = std::ranges::find(table->items, key, &TomlNode::key);
    if (found != table->items.end()) return {*document_, &*found, found->key, found->line};
  }
  return {*document_, nullptr, key, line_};
}

TomlValue TomlValue::required() const {
  if (!node_) reject(fmt::format("missing key {}", in_quotes(key_)));
  return *this;
}

std::optional<std::string> TomlValue::string() const {
  const auto* text = get<std::string>("a string");
  return text ? std::optional{*text} : std::nullopt;
}

std::optional<bool> TomlValue::boolean() const {
  const auto* flag = get<bool>("true or false");
  return flag ? std::optional{*flag} : std::nullopt;
}

std::optional<std::int64_t> TomlValue::integer(std::int64_t least, std::int64_t most) const {
  const auto value = number(static_cast<double>(least), static_cast<double>(most));
  if (!value) return std::nullopt;
  if (*value == std::trunc(*value)) return std::llround(*value);
  reject(fmt::format("{} takes a whole number, not {}", in_quotes(key_), *value));
  return std::nullopt;
}

std::optional<double> TomlValue::number(double least, double most) const {
  const auto* value = get<double>("a number");
  if (!value) return std::nullopt;
  if (*value >= least && *value <= most) return *value;  // false for nan
  reject(fmt::format("{} must be from {} to {}, not {}", in_quotes(key_), least, most, *value));
  return std::nullopt;
}

std::optional<std::size_t> TomlValue::choice(std::span<const std::string_view> words) const {
  const auto word = string();
  if (!word) return std::nullopt;
  const auto found = std::ranges::find(words, *word);
  if (found != words.end()) return found - words.begin();
  reject(fmt::format("unknown {} {}; {}", key_, in_quotes(*word), suggest(*word, words)));
  return std::nullopt;
}

std::vector<TomlValue> TomlValue::array() const {
  std::vector<TomlValue> values;
  if (const auto* array = get<TomlNode::Array>("an array")) {
    for (const auto& item : array->items) values.push_back({*document_, &item, key_, item.line});
  }
  return values;
}

std::vector<TomlValue> TomlValue::tables() const {
  if (node_ && std::holds_alternative<TomlNode::Table>(node_->value)) return {*this};
  if (!get<TomlNode::Array>("tables")) return {};
  auto values = array();
  std::erase_if(values,
                [](const auto& each) { return !each.template get<TomlNode::Table>("tables"); });
  return values;
}

std::vector<TomlValue> TomlValue::entries() const {
  std::vector<TomlValue> values;
  if (const auto* table = get<TomlNode::Table>("a table")) {
    for (const auto& item : table->items)
      values.push_back({*document_, &item, item.key, item.line});
  }
  return values;
}

void TomlValue::allow_keys(const std::vector<std::string_view>& keys) const {
  for (const auto& entry : entries()) {
    if (std::ranges::find(keys, entry.key()) != keys.end()) continue;
    entry.reject(
        fmt::format("unknown key {}; {}", in_quotes(entry.key()), suggest(entry.key(), keys)));
    return;
  }
}

void TomlValue::reject(std::string_view cause) const {
  if (document_->rejection) return;
  document_->rejection = toml_guard::located(document_->name, {line_, std::string{cause}});
}

Result<TomlFile> TomlFile::read(const std::string& path, std::chrono::milliseconds patience) {
  const auto text = read_small_file(path, patience);
  if (!text) return fail(text.error());
  return parse(*text, path);
}

Result<TomlFile> TomlFile::parse(std::string_view text, std::string_view name) {
  if (const auto violation = toml_guard::check(text)) {
    return fail(toml_guard::located(name, *violation));
  }
  try {
    TomlFile file;
    file.document_ = std::make_shared<TomlDocument>(
        TomlDocument{std::string{name}, copy_tree(toml::parse(text), {})});
    return file;
  } catch (const toml::parse_error& error) {
    std::string cause{error.description()};
    if (!cause.empty()) cause[0] = lower(cause[0]);
    return fail(toml_guard::located(name, {error.source().begin.line, std::move(cause)}));
  }
}

TomlValue TomlFile::root() const { return {*document_, &document_->root, {}, 1}; }

Result<> TomlFile::status() const {
  if (document_->rejection) return fail(*document_->rejection);
  return {};
}

}  // namespace zes
