#pragma once

#include <cstdint>
#include <string_view>

#include "support/text.hpp"

// What identifies a process in /proc, for the driver's holders and the publisher's peers alike.
namespace zes {

// A field of a `stat` file after the name, which may hold spaces and brackets; or 0.
inline std::uint64_t parse_stat_field(std::string_view stat, int number) {
  stat.remove_prefix(stat.rfind(')') + 1);
  for (int field = 2; field < number; ++field) take_field(stat, ' ');
  return parse_number<std::uint64_t>(trim(take_field(stat, ' '))).value_or(0);
}

inline std::uint32_t parse_parent(std::string_view stat) {
  return static_cast<std::uint32_t>(parse_stat_field(stat, 4));
}

inline std::uint64_t parse_start_ticks(std::string_view stat) { return parse_stat_field(stat, 22); }

// Whether a `cgroup` file puts its process in or below `group`, as Holder::cgroup gives one.
inline bool is_in_cgroup(std::string_view file, std::string_view group) {
  while (!group.empty() && !file.empty()) {
    const auto line = take_field(file, '\n');
    if (line == group || (line.starts_with(group) && line[group.size()] == '/')) return true;
  }
  return false;
}

}  // namespace zes
