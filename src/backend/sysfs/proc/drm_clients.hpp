#pragma once

#include <map>
#include <memory>
#include <vector>

#include "backend/sysfs/pci_function.hpp"
#include "backend/sysfs/proc/proc_scan.hpp"

namespace zes::sysfs {

// The clients of one card, from the fdinfo of the descriptors that are open on its DRM nodes.
// Reading an xe fdinfo wakes its card, so no other descriptor's is read.
class DrmClients {
 public:
  explicit DrmClients(std::shared_ptr<ProcScan> scan) : scan_{std::move(scan)} {}

  // A client that several processes share goes to the lowest pid, and then stays with that
  // process for as long as it holds the client.
  Result<std::vector<RawClient>> read(const PciFunction& card, bool integrated, Time now);

 private:
  std::shared_ptr<ProcScan> scan_;
  std::map<std::uint64_t, std::uint32_t> pid_of_client_;
};

}  // namespace zes::sysfs
