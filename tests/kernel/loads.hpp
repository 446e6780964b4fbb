#pragma once

#include <vector>

#include "kernel/stand_in.hpp"

namespace zes::test {

inline constexpr double half_a_point = 0.005;

// Per mille of an engine, at [engine][function].
using Loads = std::vector<std::vector<unsigned>>;

// No two loads are the same, and on one engine they are at least 2.7 points apart. That is as much
// as 8 functions and 9 engines leave room for.
inline unsigned distinct_load(unsigned engine, unsigned function) {
  return 5 + 3 * (9 * ((function + 3 * engine) % 8) + engine);
}

template <typename Pattern>
Loads program(const StandIn& card, Pattern permille) {
  Loads loads(card.engines().size());
  for (unsigned engine = 0; engine < loads.size(); ++engine) {
    for (unsigned function = 0; function <= card.vfs(); ++function) {
      loads[engine].push_back(permille(engine, function));
      card.set_load(function, card.engines()[engine], loads[engine].back());
    }
  }
  return loads;
}

}  // namespace zes::test
