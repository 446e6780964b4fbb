#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"
#include "backend/sysfs/check.hpp"
#include "backend/sysfs/host.hpp"
#include "backend/sysfs/pci_function.hpp"
#include "backend/sysfs/sensors/card_sensors.hpp"

namespace zes::sysfs {

// What differs between kernel drivers, for one card. SysfsCard watches the binding and makes the
// calls in turn. Those that Card has too mean the same here.
class KernelDriver {
 public:
  virtual ~KernelDriver() = default;

  virtual Result<std::uint32_t> tiles() = 0;
  virtual Result<std::vector<EngineId>> engines() = 0;
  virtual SensorLayout sensor_layout(const CardInfo& card) const = 0;

  // Asked only while VFs are enabled.
  virtual Result<> check_vf_counters() = 0;

  // Opens the counters if they are closed, and fills all of `out` but `taken` and `epoch`.
  // `vfs` stays the same until the next `close_counters`.
  virtual Result<> read(std::uint32_t vfs, RawCounters& out) = 0;

  // As `read`, on counters of their own. A failure leaves those closed, and `read`'s alone.
  virtual Result<> read_entitled(std::uint32_t /*vfs*/, RawCounters& /*out*/) {
    return fail(Cause::unsupported, "the kernel driver has no entitlement counters");
  }

  virtual bool is_unwritten(std::size_t /*engine*/, std::uint32_t /*function*/) { return false; }

  // Closes those of `read_entitled` too. Also forgets what a rebind can change.
  virtual void close_counters() = 0;

  // Out of turn, from any thread.
  virtual Result<std::optional<std::uint64_t>> vram_quota_bytes(std::uint32_t function) = 0;

  virtual Result<MemoryUse> memory_use(std::uint32_t function) = 0;
  virtual Schedule schedule(std::uint32_t /*function*/) {
    const auto lacking = fail(Cause::unsupported, "the kernel driver has no scheduling profiles");
    return {lacking, lacking};
  }

  // The source of Quantity::activity, as far as is known: "xe-pmu".
  virtual std::string_view activity_source() const = 0;

  // The rest is for `zes-top doctor`.

  // Whether the kernel and the firmware can count engines. It needs no rights. `activity` is what
  // the library answered when it was asked for them.
  virtual std::vector<Check> check_support(std::uint32_t vfs, const Result<>& activity) = 0;

  // Whether counters that work can be believed, for the first `functions`.
  virtual std::vector<Check> check_counters(std::uint32_t /*functions*/) { return {}; }

  // If so, and VFs still have no counters, the firmware is to blame.
  virtual bool kernel_counts_vfs() = 0;

  // Lines for a capture, with what the driver tells of its engines and no file holds.
  virtual std::string describe_engines() { return {}; }
};

// What holds for every card of one kernel driver. Each driver's folder defines one.
struct DriverKind {
  std::string_view name;  // of the kernel module, with which its PMUs' names start too
  std::unique_ptr<KernelDriver> (*make)(const Host& host, const PciFunction& gpu);

  // Whether a GPU that shows no PF is a VF that was passed into this machine.
  bool (*is_guest_vf)(const Dir& root, const PciFunction& gpu);

  // Whether open counters, or a read of fdinfo, keep the card from sleeping.
  bool counting_wakes = true;

  // Whether gpu_kind.cpp lists all of its discrete cards, so that any other GPU is integrated.
  bool discrete_ids_are_known = false;

  // For a VF of a discrete card that shows no VRAM quota.
  const char* quota_remedy = "";

  // The files that set a function's quantum, below the PF's folder, as a pattern of the shell in
  // which {} stands for "pf" or "vf1"; and what else a write to them does.
  const char* quantum_files = "";
  const char* quantum_caveat = "";

  // The driver's own files in a function's folder that `doctor --capture` saves, as patterns of
  // fnmatch(3). One that ends in a slash keeps the bare folder.
  std::span<const char* const> captured_files;
};

std::span<const DriverKind* const> driver_kinds();

// Null if it is not supported.
const DriverKind* find_driver_kind(std::string_view name);

// The path of `kind.quantum_files` for one function.
std::string quantum_files(const DriverKind& kind, const PciAddress& card, std::uint32_t function);

// "xe or i915", if `separator` is " or ".
std::string driver_names(std::string_view separator);

}  // namespace zes::sysfs
