#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <vector>

#include "backend/sysfs/proc/proc_scan.hpp"

namespace zes::sysfs {

// All that is open on DRM and VFIO nodes at one moment.
struct Holders {
  Time taken;
  bool complete = true;  // false: some processes may not be inspected
  std::vector<Holding> holdings;
  // By pid, the devices that its VFIO descriptors are known to be open on.
  std::multimap<std::uint32_t, PciAddress> vfio_devices;
};

// Lets one pass over /proc serve all functions of all cards. Safe from any thread: two that
// find it out of date together each take their own, and neither waits.
class HolderCensus {
 public:
  static constexpr std::chrono::milliseconds lifetime{1500};

  explicit HolderCensus(std::shared_ptr<ProcScan> scan) : scan_{std::move(scan)} {}

  // The same object until it is `lifetime` old.
  Result<std::shared_ptr<const Holders>> at(Time now);

 private:
  Result<Holders> take(Time now) const;

  const std::shared_ptr<ProcScan> scan_;
  Latest<Holders> latest_;
};

}  // namespace zes::sysfs
