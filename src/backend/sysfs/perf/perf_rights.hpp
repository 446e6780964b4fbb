#pragma once

#include <string>

#include "backend/sysfs/host.hpp"

namespace zes::sysfs {

// Where the service publishes for those who may not use perf, under the root.
inline constexpr const char* host_service_folder = "run/zes-top/host";
inline constexpr const char* host_service_file = "run/zes-top/host/gpu";

// Tries an event that needs the same rights as a GPU's, and wakes none.
bool may_use_perf(Syscalls& syscalls);

// What would give this process the service's numbers. Nothing, if that is not installed.
struct ServiceAdvice {
  std::string text;
  std::string command;
};
std::optional<ServiceAdvice> advise_service(const Dir& root);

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
