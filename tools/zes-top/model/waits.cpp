#include "zes-top/model/waits.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace zes::top {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();

// Older recordings have only the priority, which tells the same under xe.
bool keeps_idle_turn(const Profile& profile) {
  if (profile.keeps_idle_turn) return *profile.keeps_idle_turn;
  return profile.priority && *profile.priority != "low";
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

// What one function meets on an engine.
struct Round {
  std::vector<Turn> turns;
  std::optional<std::size_t> pacer;  // the function that bounds the round's length
};

bool is_known(const FunctionSample& function, std::size_t engine) {
  return function.busy[engine] && function.profile.quantum_ms;
}

// With no `waiter`, it is what one without work meets.
std::optional<Round> round_before(const DeviceSample& device, std::optional<std::size_t> waiter,
                                  std::size_t engine) {
  const auto& functions = device.functions;
  if (waiter && !is_known(functions[*waiter], engine)) return std::nullopt;

  Round round;
  double round_ms = endless;
  double largest = waiter ? *functions[*waiter].busy[engine] : 0;
  for (std::size_t index = 0; index < functions.size(); ++index) {
    if (index == waiter || !takes_turns(functions[index], engine)) continue;
    if (!is_known(functions[index], engine)) return std::nullopt;
    if (const double longest_ms = longest_round_ms(functions[index], engine);
        longest_ms < round_ms) {
      round_ms = longest_ms;
      round.pacer = index;
    }
    largest = std::max(largest, *functions[index].busy[engine]);
  }
  // The waiter's own turns bound only the mean round, which the others' bursts make uneven.
  if (waiter && device.busy[engine].value_or(0) >= full_engine_share) {
    round_ms = std::min(round_ms, 4 * longest_round_ms(functions[*waiter], engine));
  }

  round.turns.resize(functions.size());
  for (std::size_t index = 0; index < functions.size(); ++index) {
    if (index == waiter || !takes_turns(functions[index], engine)) continue;
    const auto& profile = functions[index].profile;
    const double share = *functions[index].busy[engine];
    // Nothing ends the turn of the largest user if its quantum is unlimited.
    const bool is_unbounded = *profile.quantum_ms == 0 && share >= largest;
    round.turns[index] =
        turn_of(profile, share, is_unbounded ? endless : round_ms, device.measured_ms);
  }
  return round;
}

Wait sum_of(const std::vector<Turn>& turns) {
  Wait wait;
  for (std::size_t index = 0; index < turns.size(); ++index) {
    wait.ms += turns[index].ms;
    if (turns[index].ms > turns[wait.behind].ms) wait.behind = index;
  }
  return wait;
}

Wait rounded(Wait wait) { return {std::floor(wait.ms * 10 + 0.5) / 10, wait.behind}; }

// All functions meet the same turns, less their own, unless they set the pace.
void add_waits_on(DeviceSample& device, std::size_t engine) {
  const auto common = round_before(device, std::nullopt, engine);
  const auto all = common ? sum_of(common->turns) : Wait{};
  for (std::size_t index = 0; index < device.functions.size(); ++index) {
    auto& wait = device.functions[index].waits.emplace_back();
    if (!common || !is_known(device.functions[index], engine)) continue;
    wait = index == common->pacer || index == all.behind
               ? wait_of(device, index, engine)
               : rounded({all.ms - common->turns[index].ms, all.behind});
  }
}

}  // namespace

std::optional<std::vector<Turn>> turns_before(const DeviceSample& device, std::size_t waiter,
                                              std::size_t engine) {
  auto round = round_before(device, waiter, engine);
  return round ? std::optional{std::move(round->turns)} : std::nullopt;
}

std::optional<Wait> wait_of(const DeviceSample& device, std::size_t waiter, std::size_t engine) {
  const auto round = round_before(device, waiter, engine);
  return round ? std::optional{rounded(sum_of(round->turns))} : std::nullopt;
}

void add_waits(DeviceSample& device) {
  for (std::size_t engine = 0; engine < device.busy.size(); ++engine) add_waits_on(device, engine);
}

}  // namespace zes::top
