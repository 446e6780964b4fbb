#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "backend/sysfs/xe/xe_counters.hpp"

namespace zes::sysfs {

// A card's engines. Handles follow the first list for good, but a rebind or a new ccs_mode can
// change what the card has, and how xe numbers it.
class XeEngines {
 public:
  XeEngines(Host host, PciFunction pci) : host_{std::move(host)}, pci_{std::move(pci)} {}

  // The first list that was found.
  Result<std::vector<EngineId>> ids();

  // A row for each of `ids`, with `functions` if the card still has that engine.
  Result<std::vector<XeRow>> rows(std::uint32_t functions);

  // For `rows`, and for all that are made until the next rebind.
  void set_tick_rates(const std::map<std::uint16_t, std::uint32_t>& hz_by_gt,
                      std::span<XeRow> rows);

  // Asks the card again, as after a rebind. True if it now has more or fewer engines.
  bool look_again();

 private:
  Result<> load();
  Result<std::vector<XeEngine>> find() const;

  Host host_;
  PciFunction pci_;
  std::optional<std::vector<EngineId>> ids_;
  std::vector<XeEngine> current_;
  std::optional<std::uint64_t> driver_inode_;  // of the binding that `current_` is from
};

}  // namespace zes::sysfs
