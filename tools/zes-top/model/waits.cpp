#include "zes-top/model/waits.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace zes::top {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();

// Older recordings have only the priority, which tells the same under xe.
bool keeps_idle_turn(const Profile& profile) {
  return profile.keeps_idle_turn.value_or(profile.priority && *profile.priority != "low");
}

bool takes_turns(const FunctionSample& function, std::size_t engine) {
  return function.busy[engine].value_or(1) >= contender_share || keeps_idle_turn(function.profile);
}

// A function gets at most its quantum in a round, so no round outlasts quantum over share.
double longest_round_ms(const FunctionSample& function, std::size_t engine) {
  const double share = *function.busy[engine];
  const auto quantum_ms = static_cast<double>(*function.profile.quantum_ms);
  return share < contender_share || quantum_ms == 0 ? endless : quantum_ms / share;
}

Turn turn_of(const Profile& profile, double share, double round_ms, double interval_ms) {
  const auto quantum_ms = static_cast<double>(*profile.quantum_ms);
  if (share < contender_share) return {quantum_ms, 1};  // it keeps its idle turn
  const double piece_ms = share * std::max(round_ms, frame_ms);
  if (quantum_ms == 0) {
    return {std::min(piece_ms, share * std::max(interval_ms, 1000.0)),
            round_ms == endless ? 1.0 : 0.0};
  }
  const double whole_ms = quantum_ms + timeout_ms(profile);
  if (keeps_idle_turn(profile)) return {whole_ms, 1};
  // Turns vary, so one that takes half of its quantum on average takes all of it at times.
  const double used = share * round_ms / quantum_ms;
  const Turn turn{used >= 0.5 || piece_ms > quantum_ms ? whole_ms : piece_ms, used};
  // No turn outlasts all of the function's work, unless the interval may have cut it.
  const double work_ms = share * interval_ms;
  return interval_ms >= 4 * quantum_ms && work_ms < turn.ms ? Turn{work_ms} : turn;
}

std::optional<Wait> wait_of(const DeviceSample& device, std::size_t waiter, std::size_t engine) {
  const auto turns = turns_before(device, waiter, engine);
  if (!turns) return std::nullopt;
  Wait wait;
  for (std::size_t index = 0; index < turns->size(); ++index) {
    wait.ms += (*turns)[index].ms;
    if ((*turns)[index].ms > (*turns)[wait.behind].ms) wait.behind = index;
  }
  wait.ms = std::round(wait.ms * 10) / 10;
  return wait;
}

}  // namespace

std::optional<std::vector<Turn>> turns_before(const DeviceSample& device, std::size_t waiter,
                                              std::size_t engine) {
  const auto& functions = device.functions;
  const auto is_known = [&](const auto& one) { return one.busy[engine] && one.profile.quantum_ms; };
  if (!is_known(functions[waiter])) return std::nullopt;

  double round_ms = endless;
  double largest = 0;
  for (std::size_t index = 0; index < functions.size(); ++index) {
    if (index == waiter || !takes_turns(functions[index], engine)) continue;
    if (!is_known(functions[index])) return std::nullopt;
    round_ms = std::min(round_ms, longest_round_ms(functions[index], engine));
    largest = std::max(largest, *functions[index].busy[engine]);
  }
  // The waiter's own turns bound only the mean round, which the others' bursts make uneven.
  const double own_share = *functions[waiter].busy[engine];
  if (device.busy[engine].value_or(0) >= full_engine_share) {
    round_ms = std::min(round_ms, 4 * longest_round_ms(functions[waiter], engine));
  }

  std::vector<Turn> turns(functions.size());
  for (std::size_t index = 0; index < functions.size(); ++index) {
    if (index == waiter || !takes_turns(functions[index], engine)) continue;
    const auto& profile = functions[index].profile;
    const double share = *functions[index].busy[engine];
    // Nothing ends the turn of the largest user if its quantum is unlimited.
    const bool is_unbounded = *profile.quantum_ms == 0 && share >= std::max(largest, own_share);
    turns[index] = turn_of(profile, share, is_unbounded ? endless : round_ms, device.measured_ms);
  }
  return turns;
}

void add_waits(DeviceSample& device) {
  for (std::size_t engine = 0; engine < device.busy.size(); ++engine) {
    std::optional<Wait> of_idle;  // the same for all that take no turns
    for (std::size_t index = 0; index < device.functions.size(); ++index) {
      auto& function = device.functions[index];
      const bool is_idle = function.profile.quantum_ms && !takes_turns(function, engine);
      function.waits.push_back(is_idle && of_idle ? of_idle : wait_of(device, index, engine));
      if (is_idle) of_idle = function.waits.back();
    }
  }
}

}  // namespace zes::top
