#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"
#include "support/text.hpp"
#include "support/unique_fd.hpp"

namespace zes::sysfs {

// A decimal number, or a hexadecimal one after "0x", as the kernel prints them.
template <std::integral T>
std::optional<T> parse_kernel_number(std::string_view text) {
  return text.starts_with("0x") ? parse_number<T>(text.substr(2), 16) : parse_number<T>(text);
}

// Gives `fallback` for a file that is missing or garbage, which costs only that value. A lack of
// descriptors stays an error, since the answer would be different a moment later.
template <typename T>
Result<T> unless_unreadable(Result<T> value, std::type_identity_t<T> fallback) {
  if (value || value.error().cause == Cause::exhausted) return value;
  return fallback;
}

inline constexpr std::size_t max_attribute_bytes = 4096;

Error garbage_in(const std::string& path, std::string_view text);

// Opens a file by name alone, which has no effect on a device. `resolve` is as for openat2.
Result<UniqueFd> pin_path(int folder, const std::string& path, std::uint64_t resolve);

// Reads attributes in more forms than text. `Files` has `read_text(name)` and `path(name)`.
template <typename Files>
class ParsesAttributes {
 public:
  // An attribute as `parse` reads it, which gives an empty optional for garbage.
  template <typename Parse>
  auto read(std::string_view name, Parse parse) const
      -> Result<typename decltype(parse(name))::value_type> {
    const auto& files = static_cast<const Files&>(*this);
    const auto text = files.read_text(name);
    if (!text) return fail(text.error());
    if (auto value = parse(*text)) return *std::move(value);
    return fail(garbage_in(files.path(name), *text));
  }

  template <std::integral T>
  Result<T> read_number(std::string_view name) const {
    return read(name, parse_kernel_number<T>);
  }

 private:
  friend Files;
  ParsesAttributes() = default;
};

// A folder under the movable root, and the backend's only way to a file. It holds a path and no
// descriptor, so it outlives the removal and return of what it names. Errors name the full path.
class Dir : public ParsesAttributes<Dir> {
 public:
  // The folder that stands for "/". A relative one stays put if the program changes directory.
  static Dir root(std::string_view path);

  Dir operator/(std::string_view name) const { return Dir{path(name)}; }
  std::string path(std::string_view name = {}) const;

  // Read-only and close-on-exec. Neither this nor a read waits for the other end of a FIFO.
  Result<UniqueFd> open(std::string_view name) const;

  // An attribute of at most a page, without white space at either end.
  Result<std::string> read_text(std::string_view name) const;

  // At most `max_bytes` of a file of any length. One that is missing or unreadable reads as empty,
  // as a process's may at any moment, so the only error is a lack of descriptors.
  Result<std::string> read_start(std::string_view name, std::size_t max_bytes) const;

  // The last part of a symbolic link's target.
  Result<std::string> link_name(std::string_view name) const;

  // Of the entry itself, even if it is a link. sysfs gives one that is made anew a new number.
  std::optional<std::uint64_t> inode(std::string_view name) const;
  bool has(std::string_view name) const { return inode(name).has_value(); }

  // The names in this folder, in no order.
  Result<std::vector<std::string>> list() const;

 private:
  explicit Dir(std::string path) : path_{std::move(path)} {}

  std::string path_;  // without a final slash, so "/" is empty
};

}  // namespace zes::sysfs
