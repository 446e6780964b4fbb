#pragma once

#include <array>
#include <cstdint>

#include "backend/mock/scenario.hpp"

namespace zes::mock {

// The time that each function is entitled to on every engine: its quantum over the sum of those of
// the enabled functions, whether they work or not. This is what igt's xe_pmu test asserts of xe.
class MockEntitlements {
 public:
  explicit MockEntitlements(const DeviceSpec& device) : quanta_{device.quanta()} {
    set_vfs(device.vfs, {});
  }

  // Times are those of the caller's clock, which never goes back.
  void set_vfs(std::uint32_t vfs, Duration at);
  void set_quantum(std::uint32_t function, Duration quantum, Duration at);
  long double entitled_ns(std::uint32_t function, Duration at) const;

 private:
  Quanta quanta_;
  std::uint32_t vfs_ = 0;
  std::array<long double, max_functions> shares_{};
  std::array<long double, max_functions> earlier_ns_{};
  Duration since_{};
};

}  // namespace zes::mock
