#pragma once

#include <memory>

#include "backend/sysfs/dir.hpp"
#include "backend/sysfs/owners/holder_census.hpp"
#include "backend/sysfs/proc/proc_scan.hpp"
#include "backend/sysfs/syscalls.hpp"

namespace zes::sysfs {

// All that the backend sees of the machine.
struct Host {
  Dir root;
  std::shared_ptr<Syscalls> syscalls;
  std::shared_ptr<ProcScan> processes = std::make_shared<ProcScan>(root);
  std::shared_ptr<HolderCensus> holders = std::make_shared<HolderCensus>(processes);
};

}  // namespace zes::sysfs
