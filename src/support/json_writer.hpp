#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace zes {

// Writes compact JSON as it goes. Building a document first costs many times more, and a sample of
// a large host has thousands of values. The caller keeps the keys of an object distinct.
class JsonWriter {
 public:
  // The next value belongs to `name`, which needs no escapes.
  JsonWriter& key(std::string_view name);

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
  void integer(std::uint64_t number);
  void token(std::string_view text);
  void open(std::string_view bracket);
  void close(char bracket);

  std::string text_;
  bool after_value_ = false;
};

}  // namespace zes
