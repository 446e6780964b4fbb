#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "support/card.hpp"
#include "support/engine_id.hpp"

namespace zes {

// One client's raw use of one engine class. It may step back.
struct ClassCounter {
  std::uint64_t busy = 0;  // summed over the class's engines
  // A clock in the same unit as `busy`. Without one, `busy` is in nanoseconds.
  std::optional<std::uint64_t> total;
  std::uint32_t capacity = 1;  // the number of those engines
};

// One open context on a card, however many descriptors and processes share it.
struct RawClient {
  std::uint64_t id = 0;  // unique on its card
  std::uint32_t pid = 0;
  std::string name;  // of the process; text from outside
  std::array<std::optional<ClassCounter>, engine_classes.size()> classes;
  // In the device's memory, or in system memory for a card that has none of its own.
  std::optional<std::uint64_t> memory_bytes;
  std::optional<std::uint64_t> shared_bytes;
  std::uint32_t function = 0;
  Owner owner;                                  // of the process; without a kind if it is unknown
  std::optional<std::uint64_t> resident_bytes;  // of `memory_bytes`; none: take it for all
};

}  // namespace zes
