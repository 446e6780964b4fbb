#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/freshness.hpp"

namespace zes {

template <typename T>
using PerClass = std::array<T, engine_classes.size()>;

// One process's use of a card, over all of its clients.
struct Process {
  std::uint32_t pid = 0;
  std::string name;
  std::optional<std::uint64_t> memory_bytes;
  std::optional<std::uint64_t> shared_bytes;
  std::uint64_t since_us = 0;  // when it was first seen
  // The mean over each class's engines since then. It keeps the time of clients that have closed.
  PerClass<std::optional<double>> busy_us;
  PerClass<bool> has_used{};  // ever, also before it was seen
  PerClass<std::uint32_t> engines{};
  std::uint32_t function = 0;  // the lowest of its clients'
  Owner owner;
  std::optional<std::uint64_t> resident_bytes;
};

struct ProcessList {
  std::uint64_t timestamp_us = 0;
  std::vector<Process> processes;  // by pid
};

// Turns a card's raw clients into busy time per process that neither falls nor outruns the clock.
// A new client counts from its first sighting, since nothing tells when its earlier work ran.
class Processes {
 public:
  explicit Processes(Binding& binding) : binding_{binding} {}

  Result<ProcessList> read();

 private:
  struct Client {
    std::uint64_t id = 0;
    PerClass<std::optional<ClassCounter>> counters;
  };

  void post(std::vector<RawClient> clients, std::uint64_t now_us);
  Process carried_over(RawClient& client, std::uint64_t now_us) const;

  Binding& binding_;

  // All below belongs to whoever has the card's turn.
  Freshness freshness_;
  std::uint64_t timestamp_us_ = 0;
  std::vector<Client> clients_;     // by id
  std::vector<Process> processes_;  // by pid
};

}  // namespace zes
