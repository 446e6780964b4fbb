#include "device/processes.hpp"

#include <algorithm>
#include <utility>

namespace zes {
namespace {

void add_bytes(std::optional<std::uint64_t>& sum, std::optional<std::uint64_t> bytes) {
  if (bytes) sum = sum.value_or(0) + *bytes;
}

// The busy time of one engine of the class between two sightings. A counter that has dropped is
// held at its old value until it catches up, as the kernel's drm-usage-stats.rst asks.
double advance(const ClassCounter& before, ClassCounter& after, double elapsed_us) {
  after.busy = std::max(after.busy, before.busy);
  const auto busy = static_cast<double>(after.busy - before.busy) / std::max(after.capacity, 1U);
  if (!after.total) return busy / 1000;
  if (!before.total || *after.total <= *before.total) return 0;
  return busy / static_cast<double>(*after.total - *before.total) * elapsed_us;
}

// In a vector that is sorted by that member; null if there is none.
template <typename Item, typename Key>
const Item* find_by(const std::vector<Item>& items, Key Item::*member, Key key) {
  const auto found = std::ranges::lower_bound(items, key, {}, member);
  return found != items.end() && (*found).*member == key ? &*found : nullptr;
}

}  // namespace

Result<ProcessList> Processes::read() {
  auto turn = binding_.take_turn();
  if (!turn) return fail(std::move(turn.error()));
  const auto update = [&] {
    return turn->card->clients().map([&](std::vector<RawClient>&& clients) {
      post(std::move(clients), to_us(turn->card->last_read_at()));
    });
  };
  return freshness_.refresh(*turn, update).map([&] {
    return ProcessList{timestamp_us_, processes_};
  });
}

void Processes::post(std::vector<RawClient> clients, std::uint64_t now_us) {
  const auto elapsed_us = static_cast<double>(now_us - std::exchange(timestamp_us_, now_us));
  std::vector<Client> seen;
  std::vector<Process> processes;
  seen.reserve(clients.size());
  processes.reserve(clients.size());
  PerClass<double> steps_us{};  // of the last process

  if (!std::ranges::is_sorted(clients, {}, &RawClient::pid))
    std::ranges::stable_sort(clients, {}, &RawClient::pid);
  for (auto& client : clients) {
    if (processes.empty() || processes.back().pid != client.pid) {
      processes.push_back(carried_over(client, now_us));
      steps_us = {};
    }
    auto& process = processes.back();
    process.function = std::min(process.function, client.function);
    add_bytes(process.memory_bytes, client.memory_bytes);
    add_bytes(process.shared_bytes, client.shared_bytes);
    add_bytes(process.resident_bytes,
              client.resident_bytes ? client.resident_bytes : client.memory_bytes);

    // A client that has passed to a new process brings none of its work along.
    const auto* known =
        process.since_us == now_us ? nullptr : find_by(clients_, &Client::id, client.id);
    for (std::size_t index = 0; index < client.classes.size(); ++index) {
      auto& counter = client.classes[index];
      if (!counter) continue;
      process.engines[index] = std::max(process.engines[index], counter->capacity);
      process.has_used[index] |= counter->busy > 0;
      process.busy_us[index] = process.busy_us[index].value_or(0);
      if (known == nullptr || !known->counters[index]) continue;

      auto& step_us = steps_us[index];
      const double gain_us =
          std::min(advance(*known->counters[index], *counter, elapsed_us), elapsed_us - step_us);
      step_us += gain_us;
      *process.busy_us[index] += gain_us;
    }
    seen.push_back({client.id, client.classes});
  }
  std::ranges::sort(seen, {}, &Client::id);
  clients_ = std::move(seen);
  processes_ = std::move(processes);
}

// The client's process as it was last seen, but for what is summed anew. Another name with a
// new client is another process under the same pid; with an old client, it has renamed itself.
Process Processes::carried_over(RawClient& client, std::uint64_t now_us) const {
  Process process{.pid = client.pid,
                  .name = std::move(client.name),
                  .since_us = now_us,
                  .function = client.function,
                  .owner = std::move(client.owner)};
  const auto* known = find_by(processes_, &Process::pid, client.pid);
  if (known != nullptr &&
      (known->name == process.name || find_by(clients_, &Client::id, client.id) != nullptr)) {
    process.since_us = known->since_us;
    process.busy_us = known->busy_us;
    process.has_used = known->has_used;
    process.engines = known->engines;
  }
  return process;
}

}  // namespace zes
