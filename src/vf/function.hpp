#pragma once

#include <cstdint>
#include <optional>

#include "engine/binding.hpp"

namespace zes {

// The PF (number 0) or a VF of one card. A VF is the same object through a disable and an enable;
// while it is disabled, what describes it is `unavailable`.
class Function {
 public:
  Function(Binding& binding, std::uint32_t number) : binding_{&binding}, number_{number} {}

  std::uint32_t number() const { return number_; }

  Result<FunctionInfo> info() const;
  Result<std::optional<Owner>> owner() const;
  Result<std::vector<Holder>> holders() const;
  Result<Schedule> schedule() const;

  // A disabled VF uses none.
  Result<MemoryUse> memory_use() const;

 private:
  Result<Binding::Turn> turn_if_enabled() const;

  Binding* binding_;
  std::uint32_t number_;
};

}  // namespace zes
