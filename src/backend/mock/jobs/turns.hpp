#pragma once

#include <array>
#include <cstdint>

#include "backend/mock/scenario.hpp"

namespace zes::mock {

// A bit for each function.
using FunctionSet = std::uint64_t;

constexpr FunctionSet function_bit(std::uint32_t function) { return FunctionSet{1} << function; }

// How a card's functions take turns.
struct TimeSlices {
  Quanta quanta{};
  FunctionSet keep_idle_turn = 0;  // enabled ones only
  bool paused = false;
};

// One engine's time, dealt out to the functions in turn. The time that each gets does not depend on
// how often `advance` is called.
class Turns {
 public:
  explicit Turns(const TimeSlices& slices) : slices_{&slices} {}

  // Call it before every change, to this or to the time slices.
  void advance(Duration to);

  // The function has work until further notice. Its `goal` is a value of `served` to stop at.
  void work(std::uint32_t function, Duration goal = never);
  void rest(std::uint32_t function);

  bool works(std::uint32_t function) const { return (working_ & function_bit(function)) != 0; }
  Duration served(std::uint32_t function) const { return served_[function]; }

  // The part of a round in which the engine is busy.
  double load() const;

  struct Goal {
    Duration at = never;
    std::uint32_t function = 0;
  };

  // The first that will be reached, if nothing changes.
  Goal next_goal() const;

 private:
  FunctionSet turn_takers() const { return working_ | slices_->keep_idle_turn; }
  Duration rest_of_turn() const {
    return (turn_takers() & function_bit(current_)) != 0 ? left_ : Duration{};
  }
  Duration quantum(std::uint32_t function) const { return slices_->quanta[function]; }
  Duration round_of(FunctionSet functions) const;
  std::uint32_t after(std::uint32_t function) const;
  Duration work_left(std::uint32_t function) const;
  Duration spend(Duration time);

  const TimeSlices* slices_;
  Duration now_{};
  FunctionSet working_ = 0;
  // A turn is given up only when time passes, so work that follows at once carries on in it.
  std::uint32_t current_ = max_vfs;
  Duration left_{};  // of its turn
  std::array<Duration, max_functions> served_{};
  std::array<Duration, max_functions> goals_{};
};

}  // namespace zes::mock
