#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "backend/mock/mock_clock.hpp"

namespace zes::mock {

// Numbered as in zes/mock.h, which describes them.
enum class Fault : std::uint8_t {
  step_back,
  jump,
  reset,
  wrap,
  lumps,
  lost,
  denied,
  no_vf_counters,
  no_counters,
  out_of_descriptors,
  asleep,
  unobserved,
};

inline constexpr std::array<std::string_view, 12> fault_names{
    "step-back", "jump",      "reset",          "wrap",        "lumps",
    "lost",      "denied",    "no-vf-counters", "no-counters", "out-of-descriptors",
    "asleep",    "unobserved"};

std::string_view fault_name(Fault fault);

// Whether it stays in force until it is cleared.
bool lasts(Fault fault);

// Checks the `ms` that came with a fault, where 0 stands for none.
Result<Duration> fault_size(Fault fault, double ms);

}  // namespace zes::mock
