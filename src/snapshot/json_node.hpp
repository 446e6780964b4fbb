#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <stdexcept>
#include <utility>

#include <fmt/core.h>
#include <rapidjson/document.h>

#include "snapshot/codec.hpp"
#include "support/text.hpp"

// A line from outside as JSON: parsed within limits, and read with checks. For decode.cpp alone.
namespace zes::decoding {

using Json = rapidjson::Value;

inline constexpr std::size_t max_text_bytes = 1024;

// Ends the decoding of a line, and never leaves `decode` or `peek`.
struct Damage : std::runtime_error {
  using runtime_error::runtime_error;
};

// Stops the parser before a line's nesting costs stack, or its values memory.
// NOLINTBEGIN(*-identifier-naming,*-shadowing-base-method): RapidJSON calls these by name.
struct BoundedDocument : rapidjson::Document {
  bool StartObject() { return ++depth <= max_depth && GenericDocument::StartObject(); }
  bool StartArray() { return ++depth <= max_depth && GenericDocument::StartArray(); }
  bool EndObject(unsigned members) { return --depth >= 0 && GenericDocument::EndObject(members); }
  bool EndArray(unsigned items) { return --depth >= 0 && GenericDocument::EndArray(items); }

  int depth = 0;
};
// NOLINTEND(*-identifier-naming,*-shadowing-base-method)

// `text` is changed, and `json` points into it.
inline Result<> parse(std::string& text, BoundedDocument& json) {
  if (text.size() > max_values && std::cmp_greater(std::ranges::count(text, ','), max_values)) {
    return fail(Cause::invalid, fmt::format("a line has more than {} values", max_values));
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  rapidjson::InsituStringStream input{text.data()};
  if (text.starts_with(byte_order_mark)) input.src_ += byte_order_mark.size();
  bool is_whole = false;
  auto read = [&](rapidjson::Document& /*json*/) {
    is_whole = !rapidjson::Reader{}.Parse<rapidjson::kParseInsituFlag>(input, json).IsError() &&
               input.Tell() == text.size();
    return is_whole;
  };
  json.Populate(read);
  if (is_whole) return {};
  return fail(Cause::invalid, json.depth > max_depth
                                  ? fmt::format("a line is nested more than {} deep", max_depth)
                                  : "a line is cut short or is not JSON");
}

// A value and the key that it stands under. One that is left out is null.
class Node {
 public:
  Node(const Json* json, std::string_view key) : json_{json}, key_{key} {}

  bool is_null() const { return json_ == nullptr || json_->IsNull(); }
  bool is_object() const { return json_ != nullptr && json_->IsObject(); }
  bool has(std::string_view key) const { return is_object() && (*this)[key].json_ != nullptr; }

  void require(bool holds, std::string_view complaint) const {
    if (!holds) reject(complaint);
  }

  Node operator[](std::string_view key) const {
    require(is_object(), "is not an object");
    for (const auto& member : json_->GetObject()) {
      const auto name = view_of(member.name);
      if (name.size() == key.size() && name.front() == key.front() && name == key)
        return {&member.value, key};
    }
    return {nullptr, key};
  }

  template <std::unsigned_integral T = std::uint64_t>
  T whole(T max = std::numeric_limits<T>::max()) const {
    require(!is_null() && json_->IsUint64(), "is not a whole number");
    require(json_->GetUint64() <= max, "is too large");
    return static_cast<T>(json_->GetUint64());
  }

  template <std::unsigned_integral T = std::uint64_t>
  T whole_or_zero(T max = std::numeric_limits<T>::max()) const {
    return is_null() ? T{} : whole(max);
  }

  std::uint64_t count() const { return whole(max_count); }

  double real() const {
    require(!is_null() && json_->IsNumber(), "is not a number");
    return json_->GetDouble();
  }

  bool flag() const {
    require(is_null() || json_->IsBool(), "is neither true nor false");
    return !is_null() && json_->GetBool();
  }

  std::string text() const {
    if (is_null()) return {};
    require(json_->IsString(), "is not a string");
    const auto kept = utf8_prefix(view_of(*json_), max_text_bytes);
    auto clean = printable(kept);
    clean.resize(utf8_prefix(clean, max_text_bytes).size());
    return clean;
  }

  template <typename T>
  T parsed() const {
    const auto value = T::parse(text());
    require(value.has_value(), "is malformed");
    return value.value_or(T{});
  }

  template <typename Enum>
  Enum word(const auto& words, std::optional<Enum> otherwise = {}) const {
    const auto found = std::ranges::find(words, text());
    if (found != words.end()) return static_cast<Enum>(found - words.begin());
    require(otherwise.has_value(), "is an unknown word");
    return otherwise.value_or(Enum{});
  }

  template <typename Read>
  auto maybe(Read read) const -> std::optional<std::invoke_result_t<Read, Node>> {
    if (is_null()) return std::nullopt;
    return std::invoke(read, *this);
  }

  template <typename Read>
  auto list(std::size_t max_size, Read read) const {
    require(!is_null() && json_->IsArray(), "is not a list");
    require(json_->Size() <= max_size, "is too long");
    std::vector<std::invoke_result_t<Read, Node>> items;
    items.reserve(json_->Size());
    for (const auto& item : json_->GetArray())
      items.push_back(std::invoke(read, Node{&item, key_}));
    return items;
  }

  // One item for each of those in the Result `other`.
  template <typename Read>
  auto list_like(const auto& other, std::size_t max_size, std::string_view complaint,
                 Read read) const {
    auto items = list(max_size, read);
    require(other && items.size() == other->size(), complaint);
    return items;
  }

  template <typename Read, typename Key>
  auto sorted_list(std::size_t max_size, Read read, Key key) const {
    auto items = list(max_size, read);
    require(std::ranges::adjacent_find(items, std::greater_equal{}, key) == items.end(),
            "is not in ascending order");
    return items;
  }

 private:
  [[noreturn, gnu::cold]] void reject(std::string_view complaint) const {
    throw Damage{fmt::format("'{}' {}", key_, is_null() ? "is missing" : complaint)};
  }

  static std::string_view view_of(const Json& text) {
    return {text.GetString(), text.GetStringLength()};
  }

  const Json* json_;
  std::string_view key_;
};

}  // namespace zes::decoding
