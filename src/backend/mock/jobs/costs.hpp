#pragma once

#include "backend/mock/jobs/spec.hpp"

namespace zes::mock {

// The host's time, never the device's. It is made up: only the order of the values means anything.
struct HostCosts {
  Duration creation;  // of a stream, before anything is launched on it
  Duration launch;    // from a launch until the job may start
  Duration sync;      // from a job's success until the waiter sees it
};

HostCosts host_costs(const StreamSpec& stream);

}  // namespace zes::mock
