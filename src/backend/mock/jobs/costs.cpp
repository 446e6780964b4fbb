#include "backend/mock/jobs/costs.hpp"

#include "zes/mock_workload.h"

namespace zes::mock {

HostCosts host_costs(const StreamSpec& stream) {
  using namespace std::chrono_literals;
  HostCosts costs{.creation = 100us, .launch = 10us, .sync = 20us};
  if (stream.has(ZES_MOCK_STREAM_FAST_LAUNCH)) {
    costs.creation += 400us;
    costs.launch = 2us;
  }
  if (stream.has(ZES_MOCK_STREAM_FAST_SYNC)) {
    costs.creation -= 50us;
    costs.sync = 1us;
  }
  return costs;
}

}  // namespace zes::mock
