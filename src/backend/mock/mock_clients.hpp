#pragma once

#include <vector>

#include "backend/mock/workload.hpp"

namespace zes::mock {

// A scenario's processes as a kernel would list them: one client each, with its part of its
// function's work in nanoseconds.
class MockClients {
 public:
  explicit MockClients(const DeviceSpec& device)
      : device_{device}, earlier_ns_(device.processes.size()) {}

  void start(std::size_t process, const Workload& workload, Duration at);
  std::vector<RawClient> list(const Workload& workload, Duration now) const;

 private:
  using ClassTimes = std::array<long double, engine_classes.size()>;

  // As if the process had run since the scenario began.
  ClassTimes busy_ns(std::size_t process, const Workload& workload, Duration at) const;

  const DeviceSpec& device_;
  std::vector<ClassTimes> earlier_ns_;  // `busy_ns` of each process when it started
};

}  // namespace zes::mock
