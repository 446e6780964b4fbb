#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/clients.hpp"
#include "backend/sysfs/kept_files.hpp"
#include "backend/sysfs/owners/identity.hpp"
#include "backend/sysfs/pci_function.hpp"
#include "backend/sysfs/proc/proc_scan.hpp"
#include "support/pci_address.hpp"

namespace zes::sysfs {

struct DrmClient {
  PciAddress device;
  RawClient usage;  // without its process
};

// One file of /proc/PID/fdinfo as xe or i915 write it (Documentation/gpu/drm-usage-stats.rst).
// Empty if the descriptor is no client. A damaged or unfinished line costs only its own value.
// The memory is system memory if the card is `integrated`, and otherwise VRAM.
std::optional<DrmClient> parse_fdinfo(std::string_view text, bool integrated);

// The clients of one card, from the fdinfo of the descriptors that are open on the DRM nodes of its
// PF and VFs. Reading an xe fdinfo wakes its card, so no other descriptor's is read.
class DrmClients {
 public:
  DrmClients(std::shared_ptr<ProcScan> scan, PciFunction pf, std::shared_ptr<Identities> identities)
      : scan_{std::move(scan)}, pf_{std::move(pf)}, identities_{std::move(identities)} {}

  // A client that several processes share goes to the lowest pid but that of an init or a seat
  // manager, and then stays with that process for as long as it holds the client.
  Result<std::vector<RawClient>> read(std::uint32_t vfs, bool integrated, Time now);

  // After a rebind.
  void forget_nodes() { nodes_listed_for_.reset(); }

 private:
  struct FunctionNode {
    DeviceNode node;
    std::uint32_t function = 0;
    PciAddress address;
  };

  // A link that was seen to be a client's. While the watch is silent, it stays that.
  struct Proven {
    std::size_t fdinfo_hash = 0;
    RawClient usage;  // that it gave
    Time since;
    Time name_due;
  };

  Result<> list_vf_nodes(std::uint32_t vfs, Time now);
  Result<> list_pf_nodes(const std::shared_ptr<const OpenDevices>& open, Time now);
  Result<const RawClient*> usage_of(const OpenDevice& open, const FunctionNode& node,
                                    bool integrated, Time now);
  int claim_of(const RawClient& usage) const;
  void add_claim(std::vector<const RawClient*>& by_id, const RawClient* usage) const;

  std::shared_ptr<ProcScan> scan_;
  PciFunction pf_;
  std::shared_ptr<Identities> identities_;
  std::shared_ptr<const OpenDevices> nodes_listed_for_;
  std::vector<DeviceNode> pf_nodes_;
  std::vector<FunctionNode> vf_nodes_;
  std::uint32_t listed_vfs_ = 0;
  Time vf_nodes_due_;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> pids_of_clients_;  // sorted
  std::map<std::uint32_t, KeptFiles> files_;                              // by pid
  std::map<std::pair<std::uint32_t, std::uint32_t>, Proven> proven_;      // by pid and descriptor
};

}  // namespace zes::sysfs
