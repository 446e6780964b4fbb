#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <level_zero/zes_api.h>

#include "engine/meter.hpp"

namespace zes {

// What an engine handle stands for: one physical engine, or the mean of several (N4).
class Engine {
 public:
  // `members` are indices into the card's physical engines.
  Engine(Binding& binding, Meter& meter, zes_engine_group_t type, std::uint32_t tile,
         std::vector<std::uint32_t> members);

  Binding& binding() const { return *binding_; }
  Meter& meter() const { return *meter_; }
  zes_engine_group_t type() const { return type_; }
  std::uint32_t tile() const { return tile_; }
  bool on_subdevice() const { return on_subdevice_; }

  // Of all functions together.
  zes_engine_stats_t activity(const Ledger& ledger) const {
    if (members_.size() == 1) return {ledger.active_us(first_member_), ledger.timestamp_us()};
    std::uint64_t sum_us = 0;
    for (auto member : members_) sum_us += ledger.active_us(member);
    return {.activeTime = sum_us / members_.size(), .timestamp = ledger.timestamp_us()};
  }

  // Both counters stand still while the function's is stuck (N1).
  zes_engine_stats_t activity(const Ledger& ledger, std::uint32_t function) const {
    if (members_.size() > 1) return group_activity(ledger, function);
    return {.activeTime = ledger.active_us(first_member_, function),
            .timestamp = ledger.timestamp_us() - ledger.stuck_us(first_member_, function)};
  }

 private:
  // Of one function, over the members.
  struct Sums {
    std::uint64_t active_us = 0;
    std::uint64_t stuck_us = 0;
    std::uint64_t timestamp_us = 0;
  };

  // What a group reports of one function: only the intervals in which no member was stuck.
  struct GroupTotals {
    Sums last;
    std::uint64_t active_us = 0;
    std::uint64_t timestamp_us = 0;
  };

  zes_engine_stats_t group_activity(const Ledger& ledger, std::uint32_t function) const;

  Binding* binding_;
  Meter* meter_;
  zes_engine_group_t type_;
  std::uint32_t tile_;
  bool on_subdevice_;
  std::uint32_t first_member_;  // spares most handles a look at the heap
  std::vector<std::uint32_t> members_;
  mutable std::vector<GroupTotals> group_totals_;  // by function; under the ledger's lock
};

// A card's engines in the order of their handles: the physical ones, then each tile's groups.
class EngineSet {
 public:
  EngineSet(Binding& binding, Meter& meter, std::vector<EngineId> ids);

  std::span<const EngineId> ids() const { return ids_; }
  std::span<const Engine> physical() const { return all().first(ids_.size()); }
  std::span<const Engine> all() const { return engines_; }

 private:
  std::vector<EngineId> ids_;
  std::vector<Engine> engines_;
};

}  // namespace zes
