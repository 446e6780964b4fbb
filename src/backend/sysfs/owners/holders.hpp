#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "backend/sysfs/proc/proc_dir.hpp"
#include "backend/sysfs/proc/proc_scan.hpp"
#include "support/pci_address.hpp"

namespace zes::sysfs {

// The device in the `fdinfo` of a VFIO device descriptor, which has it from Linux 6.18.
std::optional<PciAddress> parse_vfio_device(std::string_view fdinfo);

// All that is open on DRM and VFIO nodes at one moment.
struct Holders {
  Time taken;
  bool complete = true;      // false: some processes may not be inspected
  bool has_all_pids = true;  // false: /proc is that of a container
  std::vector<OpenDevice> devices;
  std::shared_ptr<const OpenDevices> source;  // of `devices`
  // By pid, the devices that its VFIO descriptors are known to be open on.
  std::multimap<std::uint32_t, std::pair<PciAddress, DeviceLink>> vfio_devices;
};

// Lets one pass over /proc serve all functions of all cards. Safe from any thread: two that
// find it out of date together each take their own, and neither waits.
class HolderCache {
 public:
  static constexpr std::chrono::milliseconds lifetime{1500};
  // A descriptor that another process shares is closed without an event.
  static constexpr std::chrono::seconds watched_lifetime{55};

  explicit HolderCache(std::shared_ptr<ProcScan> scan) : scan_{std::move(scan)} {}

  // The same object until it is `lifetime` old; with a watch, until a node is opened or closed.
  Result<std::shared_ptr<const Holders>> at(Time now);

  bool is_watched() const { return scan_->is_watching(); }

  // Null if there is no watch. It never starts the first search.
  std::shared_ptr<const Holders> watched_at(Time now) {
    return is_watched() ? at(now).value_or(nullptr) : nullptr;
  }

 private:
  Result<Holders> take(Time now) const;

  const std::shared_ptr<ProcScan> scan_;
  Latest<Holders> latest_;
};

// How much a descriptor says about who uses a function, from least to most.
enum class Evidence : std::uint8_t {
  by_name,  // its node could not be checked, and may be any file of that name
  shared,   // a VFIO group, which may cover other devices; a primary node, which logind holds too
  exact,
};

struct Hold {
  Evidence evidence = Evidence::by_name;
  DeviceLink link;
  std::uint64_t start_ticks = 0;  // of the process that had it
};

// The nodes through which a VF can be held under its present driver.
struct VfNodes {
  static Result<VfNodes> read(const Dir& root, const Dir& vf, PciAddress address);

  // By pid, the strongest evidence for each process that holds the VF.
  std::map<std::uint32_t, Hold> holds(const Holders& holders) const;

  PciAddress address;
  bool is_vfio = false;
  std::optional<DeviceNode> group;
  std::vector<DeviceNode> own;  // VFIO cdevs or DRM nodes
};

}  // namespace zes::sysfs
