#pragma once

#include <string>

#include "backend/sysfs/dir.hpp"

namespace zes::sysfs {

// What would let in this process, which perf_event_open has refused with `code`.
std::string perf_rights_remedy(const Dir& root, int code);

}  // namespace zes::sysfs
