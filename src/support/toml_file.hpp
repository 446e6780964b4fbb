#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"

// TOML files that people write. Every error is Cause::invalid, and one line that begins with
// "FILE:LINE: ", or with "FILE: " if it is about the whole file.
namespace zes {

struct TomlDocument;
struct TomlNode;

// A value in a TomlFile, or the place where one is absent. It must not outlive the file.
//
// A getter gives nothing for an absent value. It also gives nothing for a wrong one, and then
// rejects the file. So read on with defaults, and ask TomlFile::status at the end.
class TomlValue {
 public:
  explicit operator bool() const { return node_ != nullptr; }
  std::string_view key() const { return key_; }
  std::uint32_t line() const { return line_; }
  bool is_array() const;
  bool is_string() const;

  // `key` must outlive the result.
  TomlValue operator[](std::string_view key) const;

  // Rejects the file if the value is absent.
  TomlValue required() const;

  std::optional<std::string> string() const;
  std::optional<bool> boolean() const;
  // Both take 40 and 40.0.
  std::optional<std::int64_t> integer(std::int64_t least, std::int64_t most) const;
  std::optional<double> number(double least, double most) const;
  // The index of the string among `words`.
  std::optional<std::size_t> choice(std::span<const std::string_view> words) const;

  std::vector<TomlValue> array() const;
  // An array of tables. A lone [table] counts as an array of one.
  std::vector<TomlValue> tables() const;
  // The values of a table, in the order of their lines.
  std::vector<TomlValue> entries() const;

  // Rejects any other key of this table, and suggests the nearest.
  void allow_keys(const std::vector<std::string_view>& keys) const;

  // Fails the file at this value's line. Only the first cause is kept.
  void reject(std::string_view cause) const;

 private:
  friend class TomlFile;

  TomlValue(TomlDocument& document, const TomlNode* node, std::string_view key, std::uint32_t line)
      : document_{&document}, node_{node}, key_{key}, line_{line} {}

  template <typename T>
  const T* get(std::string_view wanted) const;

  TomlDocument* document_;
  const TomlNode* node_;
  std::string_view key_;  // an array's elements have its key
  std::uint32_t line_;    // an absent value has its table's line
};

class TomlFile {
 public:
  // Takes a regular file, or a pipe whose writer finishes within `patience`.
  static Result<TomlFile> read(const std::string& path,
                               std::chrono::milliseconds patience = std::chrono::seconds{10});

  // `name` stands for the file in errors.
  static Result<TomlFile> parse(std::string_view text, std::string_view name);

  TomlValue root() const;

  // The first rejection by any of its values.
  Result<> status() const;

 private:
  std::shared_ptr<TomlDocument> document_;
};

// Text from a file, fit for an error: in quotes, printable and short.
std::string in_quotes(std::string_view text);

// "did you mean 'x'?" if one of `words` is near `word`, or else "expected one of x, y, z".
std::string suggest(std::string_view word, std::span<const std::string_view> words);

}  // namespace zes
