#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "zes-top/billing/periods.hpp"
#include "zes-top/model/usage.hpp"

// What some intervals add up to. Times are whole microseconds, so that sums of sums are exact.
namespace zes::top {

template <typename Value>
using ByClass = std::array<Value, engine_classes.size()>;

inline std::size_t index_of(EngineClass engine_class) {
  return static_cast<std::size_t>(engine_class);
}

struct Tally {
  ByClass<std::uint64_t> busy_us{};
  ByClass<double> peaks{-1, -1, -1, -1, -1};  // negative if it was never measured
  std::uint64_t vf_us = 0;
  double quota_gib_us = -1;  // negative if no quota was known
};

// The time that some totals covered.
struct Coverage {
  std::uint64_t time_us = 0;
  ByClass<std::uint64_t> engine_time_us{};  // times the engines of each class
};

struct CardSums {
  DeviceIdentity identity;
  std::optional<Error> reason;  // the latest for a figure that was unknown
  Coverage of_engines;
  Coverage of_owners;
  std::map<Owner, Tally> owners;  // an empty one is a PF that has none
  Tally unowned;                  // only its peaks: its time is what the others leave
  Tally total;
};

using CardKey = std::pair<std::string, PciAddress>;  // the host and the address

// A stream's intervals. They last `elapsed_us`, whatever the wall clock did meanwhile.
struct Stretch {
  WallTime first = WallTime::max();
  WallTime last = WallTime::min();
  std::uint64_t elapsed_us = 0;

  void add(const Stretch& more) {
    *this = {std::min(first, more.first), std::max(last, more.last), elapsed_us + more.elapsed_us};
  }
};

struct Sums {
  std::string backend;
  bool simulated = false;
  std::map<std::string, Stretch> streams;
  std::map<CardKey, CardSums> cards;

  void add(const Sums& more);
  Usage usage(Billed billed) const;
};

}  // namespace zes::top
