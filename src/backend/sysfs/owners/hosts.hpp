#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "backend/sysfs/owners/process_files.hpp"
#include "support/card.hpp"

// The kinds of host that give a tenant a cgroup of its own. docs/billing.md lists them.
namespace zes::sysfs {

struct Placement;

struct HostKind {
  const char* owner_kind;
  // What tells the tenant of the cgroup `group` from others. Empty if it is none of this kind.
  std::string (*key_of)(const Placement& above, std::string_view group, std::string_view below);
  // Gives the owner's name and title, in `owner`.
  void (*name)(ProcessFiles& files, const Placement& place, Owner& owner);
};

// Where a process is among the cgroups, which it cannot choose.
struct Placement {
  // That of the outermost tenant, who can name all inner cgroups freely. Null outside any.
  const HostKind* host = nullptr;
  std::string key;
  std::string cgroup;  // as in Holder
  // The rest is of the path down to there.
  std::string parent;                 // its last part
  std::string unit;                   // the first service or scope
  std::optional<std::uint32_t> user;  // of a slice
  bool is_users_own = false;          // it is below a cgroup that this user manages
};

// Any input is safe.
Placement parse_placement(std::string_view cgroup_file);

// systemd writes a byte that a unit's name may not hold as "\x2d".
std::string unescape_unit(std::string_view text);

}  // namespace zes::sysfs
