#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/sysfs/dir.hpp"
#include "support/pci_address.hpp"

namespace zes::sysfs {

// What selects one counter.
struct PerfEvent {
  std::uint32_t type = 0;
  int cpu = 0;
  std::array<std::uint64_t, 3> config{};  // config, config1 and config2
};

// Where a PMU wants one parameter of an event.
class PmuField {
 public:
  // Takes the text of a file in format/: "config:44-59", "config1:3" or "config2:0-7,32-35".
  static std::optional<PmuField> parse(std::string_view text);

  // Spreads `value` over the field's bits, lowest first. False if it does not fit.
  [[nodiscard]] bool set(PerfEvent& event, std::uint64_t value) const;

 private:
  std::size_t word_ = 0;
  std::uint64_t mask_ = 0;
};

// A PMU as it describes itself (Documentation/ABI/testing/sysfs-bus-event_source-devices*).
// What the kernel does not list is `unsupported`.
class Pmu {
 public:
  // What a kernel driver calls the PMU of a card: "xe_0000_03_00.0".
  static std::string name_for(std::string_view driver, const PciAddress& card);

  // The type can change with a rebind, so the result is good for one binding.
  static Result<Pmu> find(const Dir& root, std::string_view name);

  Result<PmuField> field(std::string_view name) const;
  Result<PerfEvent> event(std::string_view name) const;

  // In no order, and with such as "NAME.unit" among them.
  Result<std::vector<std::string>> event_names() const { return (dir_ / "events").list(); }

 private:
  Pmu(Dir dir, PerfEvent blank) : dir_{std::move(dir)}, blank_{blank} {}

  Dir dir_;
  PerfEvent blank_;
};

}  // namespace zes::sysfs
