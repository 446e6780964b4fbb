#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/error.hpp"

// What TomlFile checks before toml++ sees a byte. toml++ recurses once for each level of nesting
// and each part of a dotted key, on the stack of a thread that is not ours.
namespace zes::toml_guard {

inline constexpr std::size_t max_nesting = 8;
inline constexpr std::size_t max_key_parts = 8;
inline constexpr std::size_t max_items = 500'000;

struct Violation {
  std::uint32_t line = 0;  // 0: the whole file
  std::string cause;
};

std::optional<Violation> check(std::string_view text);

// "NAME:LINE: cause"
Error located(std::string_view name, const Violation& violation);

}  // namespace zes::toml_guard
