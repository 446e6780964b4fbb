#pragma once

#include <string>

#include "backend/sysfs/dir.hpp"

namespace zes::sysfs {

// What decides whether this thread may use perf.
struct PerfRights {
  std::optional<int> level;        // kernel.perf_event_paranoid
  std::uint64_t capabilities = 0;  // the effective ones

  bool holds(unsigned capability) const { return (capabilities >> capability & 1U) != 0; }
};

PerfRights read_perf_rights(const Dir& root);

// What would let in this process, which perf_event_open has refused with `code`.
std::string perf_rights_remedy(const Dir& root, int code);

}  // namespace zes::sysfs
