#include "backend/mock/mock_clients.hpp"

#include <algorithm>
#include <cmath>

namespace zes::mock {

void MockClients::start(std::size_t process, const Workload& workload, Duration at) {
  earlier_ns_[process] = busy_ns(process, workload, at);
}

std::vector<RawClient> MockClients::list(const Workload& workload, Duration now) const {
  std::vector<RawClient> clients;
  for (std::size_t index = 0; index < device_.processes.size(); ++index) {
    const auto& process = device_.processes[index];
    if (!process.runs_at(now)) continue;
    RawClient client{.id = index,
                     .pid = process.pid,
                     .name = process.name,
                     .memory_bytes = process.memory_bytes,
                     .function = process.function,
                     .owner = process.owner};
    const auto times_ns = busy_ns(index, workload, now);
    for (std::size_t slot = 0; slot < engine_classes.size(); ++slot) {
      const auto engines =
          std::ranges::count(device_.engines, engine_classes.at(slot), &EngineId::engine_class);
      if (engines == 0) continue;
      const auto ns = std::max(times_ns.at(slot) - earlier_ns_[index].at(slot), 0.0L);
      client.classes.at(slot) = {.busy = static_cast<std::uint64_t>(std::round(ns)),
                                 .capacity = static_cast<std::uint32_t>(engines)};
    }
    clients.push_back(std::move(client));
  }
  return clients;
}

MockClients::ClassTimes MockClients::busy_ns(std::size_t process, const Workload& workload,
                                             Duration at) const {
  ClassTimes times_ns{};
  for (std::size_t engine = 0; engine < device_.engines.size(); ++engine) {
    times_ns.at(static_cast<std::size_t>(device_.engines[engine].engine_class)) +=
        workload.busy_ns(engine, device_.processes[process].function, at) *
        device_.processes[process].load_percents[engine] / 100;
  }
  return times_ns;
}

}  // namespace zes::mock
