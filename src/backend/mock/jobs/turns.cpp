#include "backend/mock/jobs/turns.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace zes::mock {

void Turns::advance(Duration to) {
  auto time = to - std::exchange(now_, to);
  if (time == Duration{} || slices_->paused) return;
  left_ = rest_of_turn();
  time -= spend(time);
  if (time == Duration{} || turn_takers() == 0) return;

  // Whole rounds are skipped, but never the last, which decides whose turn it is.
  if (time > quantum(after(current_))) {
    const auto round = round_of(turn_takers());
    const auto rounds = (time - Duration{1}) / round;
    for (auto rest = working_; rest != 0; rest &= rest - 1) {
      const auto function = std::countr_zero(rest);
      served_[function] += rounds * quantum(function);
    }
    time -= rounds * round;
  }
  while (time > Duration{}) {
    current_ = after(current_);
    left_ = quantum(current_);
    time -= spend(time);
  }
}

void Turns::work(std::uint32_t function, Duration goal) {
  working_ |= function_bit(function);
  goals_[function] = goal;
}

void Turns::rest(std::uint32_t function) { working_ &= ~function_bit(function); }

double Turns::load() const {
  if (working_ == 0 || slices_->paused) return 0;
  return std::chrono::duration<double>{round_of(working_)} / round_of(turn_takers());
}

Turns::Goal Turns::next_goal() const {
  if (working_ == 0 || slices_->paused) return {};
  const auto head_start = rest_of_turn();
  if (work_left(current_) <= head_start) return {now_ + work_left(current_), current_};

  // The goal that needs the fewest whole rounds is first, and among equals the earliest in a round.
  Goal first;
  auto fewest_rounds = never.count();
  auto turn_begins = head_start;
  auto function = current_;
  for (int turns = std::popcount(turn_takers()); turns > 0 && fewest_rounds > 0; --turns) {
    function = after(function);
    if (auto work = work_left(function); work != never) {
      if (function == current_) work -= head_start;
      const auto rounds = (work - Duration{1}) / quantum(function);
      if (rounds < fewest_rounds) {
        fewest_rounds = rounds;
        first = {now_ + turn_begins + work - rounds * quantum(function), function};
      }
    }
    turn_begins += quantum(function);
  }
  if (first.at == never || fewest_rounds == 0) return first;
  const auto round = turn_begins - head_start;
  if (fewest_rounds > longest_run / round) return {};  // the clock ends first
  return {first.at + fewest_rounds * round, first.function};
}

Duration Turns::round_of(FunctionSet functions) const {
  Duration round{};
  for (; functions != 0; functions &= functions - 1) round += quantum(std::countr_zero(functions));
  return round;
}

// The function whose turn follows. `turn_takers` must not be empty.
std::uint32_t Turns::after(std::uint32_t function) const {
  const auto next = (function + 1) % max_functions;
  return (next + std::countr_zero(std::rotr(turn_takers(), static_cast<int>(next)))) %
         max_functions;
}

// The work that is left up to the function's goal.
Duration Turns::work_left(std::uint32_t function) const {
  if (!works(function) || goals_[function] == never) return never;
  return goals_[function] - served_[function];
}

// Gives as much of `time` as fits to the current turn, and tells how much that was.
Duration Turns::spend(Duration time) {
  const auto spent = std::min(time, left_);
  left_ -= spent;
  if (works(current_)) served_[current_] += spent;
  return spent;
}

}  // namespace zes::mock
