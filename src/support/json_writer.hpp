#pragma once

#include <charconv>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace zes {

// Writes compact JSON as it goes. Building a document first costs many times more, and a sample of
// a large host has thousands of values. The caller keeps the keys of an object distinct.
class JsonWriter {
 public:
  // The next value belongs to `name`, which needs no escapes.
  JsonWriter& key(std::string_view name) {
    open("\"");
    append(name);
    append("\":");
    return *this;
  }

  void null() { token("null"); }
  void boolean(bool truth) { token(truth ? "true" : "false"); }
  void value(double number);
  void value(std::string_view text);  // what is not UTF-8 becomes U+FFFD
  void value(std::unsigned_integral auto number) { integer(number); }

  template <typename T>
  void value(const std::optional<T>& maybe) {
    maybe ? value(*maybe) : null();
  }

  // `write_members()` writes keys and their values.
  void object(std::invocable auto write_members) {
    open("{");
    write_members();
    close('}');
  }

  // `write(item)` writes one value.
  void array(const auto& items, auto write) {
    open("[");
    for (const auto& item : items) write(item);
    close(']');
  }

  std::string line() &&;

 private:
  void integer(std::uint64_t number) {
    constexpr std::size_t most_digits = 20;
    token({});
    char* const start = take(most_digits);
    size_ = std::to_chars(start, start + most_digits, number).ptr - text_.data();
  }

  void token(std::string_view text) {
    if (std::exchange(after_value_, true)) *take(1) = ',';
    append(text);
  }

  void open(std::string_view bracket) {
    token(bracket);
    after_value_ = false;
  }

  void close(char bracket) {
    *take(1) = bracket;
    after_value_ = true;
  }

  void append(std::string_view text) { text.copy(take(text.size()), text.size()); }

  // Room at the end. std::string's own appending is a call into a library for each few bytes.
  char* take(std::size_t bytes) {
    if (text_.size() - size_ < bytes) grow(bytes);
    return text_.data() + std::exchange(size_, size_ + bytes);
  }
  void grow(std::size_t bytes);

  std::string text_;
  std::size_t size_ = 0;  // of what is written
  bool after_value_ = false;
};

}  // namespace zes
