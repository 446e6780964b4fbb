#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/sysfs/pci_function.hpp"

namespace zes::sysfs {

// What i915 keeps in a card's drm/cardN folder. Anyone may read it, and that wakes nothing.
// A function is 0 for the PF, or the number of a VF.
class I915Files {
 public:
  // N can change with a rebind, so the result is good for one binding.
  static Result<I915Files> find(const PciFunction& function);

  Result<std::vector<std::string>> engine_names() const { return engine_parent().list(); }
  Dir engine_parent() const { return card_ / "engine"; }
  Dir gt_parent() const { return card_ / "gt"; }
  std::uint32_t tiles() const;

  // Whether the driver calls the card a VF. None if it keeps no such file.
  std::optional<bool> says_vf() const;
  bool has_clocks() const;

  Result<std::optional<std::uint64_t>> vram_quota_bytes(std::uint32_t function) const;
  Result<MemoryUse> memory_use(std::uint32_t function) const;
  Schedule schedule(std::uint32_t function) const;

 private:
  I915Files(PciAddress address, Dir card) : address_{address}, card_{std::move(card)} {}

  Dir function_dir(std::uint32_t function) const;
  std::vector<Dir> gt_dirs(std::uint32_t function) const;
  Result<std::uint32_t> read_setting(std::uint32_t function, std::string_view name) const;

  PciAddress address_;
  Dir card_;
};

}  // namespace zes::sysfs
