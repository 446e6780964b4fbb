#pragma once

#include "backend/mock/scenario.hpp"
#include "support/toml_file.hpp"

namespace zes::mock {

// Reads [[device.stream]] and [[device.job]]. One reader serves a whole scenario, whose devices
// share a limit on how much simulating a second of their jobs may take.
class JobReader {
 public:
  // `spec.events` must be complete.
  void read(const TomlValue& device, DeviceSpec& spec, std::uint32_t most_vfs);

 private:
  double steps_per_second_ = 0;
};

}  // namespace zes::mock
