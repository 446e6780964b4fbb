#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"

namespace zes::sysfs {

// What differs between kernel drivers, for one card. SysfsCard watches the binding and makes the
// calls in turn. Those that Card has too mean the same here.
class KernelDriver {
 public:
  virtual ~KernelDriver() = default;

  virtual Result<std::uint32_t> tiles() = 0;
  virtual Result<std::vector<EngineId>> engines() = 0;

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
};

}  // namespace zes::sysfs
