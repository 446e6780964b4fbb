#pragma once

#include <map>
#include <memory>
#include <optional>

#include "backend/sysfs/host.hpp"
#include "backend/sysfs/owners/holders.hpp"
#include "backend/sysfs/owners/identity.hpp"
#include "backend/sysfs/pci_function.hpp"

namespace zes::sysfs {

// Who holds the VFs of one card; docs/billing.md has the rules. While the watch on the nodes
// tells of nothing, an answer costs no system call.
class Owners {
 public:
  Owners(const Host& host, PciFunction pf, std::shared_ptr<Identities> identities)
      : root_{host.root},
        holders_{host.holders},
        pf_{std::move(pf)},
        identities_{std::move(identities)} {}

  // VFs count from 1. Within one `epoch`, a VF is taken to keep its driver.
  Result<std::optional<Owner>> find(std::uint32_t number, Time now, PciEpoch epoch = {});

  // Those of the latest search that are sure to have the VF open now.
  Result<std::vector<Holder>> holders(std::uint32_t number, Time now, PciEpoch epoch = {});

  // After a change of the card's binding or VFs.
  void check_again() {
    for (auto& [number, vf] : vfs_) {
      vf.check_due = {};
      vf.epoch.reset();
    }
  }

 private:
  struct Vf {
    std::optional<std::uint64_t>
        driver_inode;  // differs after a rebind, and for a VF that is enabled anew
    PciEpoch epoch;    // of `driver_inode`
    Time first_seen;
    Time nodes_due;
    VfNodes nodes;
    std::optional<Time> chosen_at;        // when the holders behind all below were listed
    std::map<std::uint32_t, Hold> holds;  // by pid
    std::optional<Owner> owner;
    std::uint32_t pid = 0;
    std::map<std::uint32_t, PinnedLink> pins;  // of `holds`, once they are asked for
    std::optional<Error> hidden;               // why it may have a holder that is out of sight
    Time check_due;                            // of who its holders are, with a watch
  };

  Result<> check(Vf& vf, std::uint32_t number, Time now, PciEpoch epoch);
  Result<const Holder*> confirm(Vf& vf, std::uint32_t pid, Time now);
  Result<> refresh(Vf& vf, std::uint32_t number, Time now, PciEpoch epoch);
  Result<> update_nodes(Vf& vf, std::uint32_t number, Time now) const;
  Result<> choose_owner(Vf& vf, Time now);

  Dir root_;
  std::shared_ptr<HolderCache> holders_;
  PciFunction pf_;
  std::shared_ptr<Identities> identities_;
  std::map<std::uint32_t, Vf> vfs_;
  std::optional<Time> listed_at_;  // of the holders, while there is a watch
  Time listing_due_;
};

}  // namespace zes::sysfs
