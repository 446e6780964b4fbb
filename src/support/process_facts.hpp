#pragma once

#include <cstdint>
#include <string_view>

#include "support/text.hpp"

// What identifies a process in /proc, for the driver's holders and the publisher's peers alike.
namespace zes {

// The start time in a `stat` file, or 0. The name before it may hold spaces and brackets.
inline std::uint64_t parse_start_ticks(std::string_view stat) {
  constexpr int start_field = 22;
  stat.remove_prefix(stat.rfind(')') + 1);
  for (int field = 2; field < start_field; ++field) take_field(stat, ' ');
  return parse_number<std::uint64_t>(trim(take_field(stat, ' '))).value_or(0);
}

// Whether a `cgroup` file puts its process in or below `group`, as Holder::cgroup gives one.
inline bool is_in_cgroup(std::string_view file, std::string_view group) {
  while (!group.empty() && !file.empty()) {
    const auto line = take_field(file, '\n');
    if (line == group || (line.starts_with(group) && line[group.size()] == '/')) return true;
  }
  return false;
}

}  // namespace zes
