#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "backend/sysfs/kept_files.hpp"
#include "backend/sysfs/uevents.hpp"
#include "support/latest.hpp"

namespace zes::sysfs {

// Where every Intel processor has its graphics. A virtual machine can have any GPU there.
inline constexpr PciAddress integrated_address{.device = 2};

// vfio-pci or one of its variants, which hand a function to a virtual machine.
inline bool is_vfio_driver(std::string_view name) {
  return name.find("vfio") != std::string_view::npos;
}

// One folder of sys/bus/pci/devices: what the PCI core tells, whichever driver is bound.
class PciFunction {
 public:
  // In order of address.
  static Result<std::vector<PciFunction>> list(const Dir& root);

  const PciAddress& address() const { return address_; }
  const Dir& dir() const { return dir_; }

  // Empty if none is bound.
  std::string driver() const { return dir_.link_name("driver").value_or(""); }

  // The fastest that the card can do in its slot, and the folder that tells so. Both can wake it.
  Result<PciLink> link() const;
  Result<Dir> link_end() const;

  // "renderD128". It is looked for again in a new `epoch`; without one, once it has gone.
  Result<std::string> render_node(PciEpoch epoch = {}) const;

  // The windows of memory, by their index.
  Result<std::map<std::uint32_t, BarWindow>> bars() const;

  // False for a VF that was passed into this machine, whose PF is out of sight.
  bool has_parent_function() const { return dir_.has("physfn"); }

  // Whether one of this function's VFs has, or would have, that address.
  bool reserves(const PciAddress& other) const;

  // It blocks while the number changes, and while a driver is being bound or unbound.
  std::uint32_t enabled_vfs() const;
  std::uint32_t enabled_vfs(const KeptFiles& files) const;  // those of `dir`

  // Differs each time that VFs are enabled.
  std::optional<std::uint64_t> vf_generation() const { return dir_.inode("virtfn0"); }

  // VFs count from 1.
  Result<PciAddress> vf_address(std::uint32_t vf) const;
  Dir vf_dir(std::uint32_t vf) const;

 private:
  struct KnownNode {
    std::string name;
    PciEpoch epoch;
  };

  PciFunction(PciAddress address, Dir dir) : address_{address}, dir_{std::move(dir)} {}

  template <typename Files>
  std::uint32_t count_vfs(const Files& files) const;

  PciAddress address_;
  Dir dir_;
  std::shared_ptr<Latest<KnownNode>> render_node_ = std::make_shared<Latest<KnownNode>>();
};

// What the link runs at now. `end` has the files of a function's `link_end`.
Result<PciLink> read_current_link(const KeptFiles& end);

}  // namespace zes::sysfs
