#include "zes-top/model/advice.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>

#include "zes-top/model/marks.hpp"

namespace zes::top {
namespace {

using Situations = std::vector<Adviser::Situation>;

// One quantum for some functions.
struct Plan {
  std::span<const std::size_t> functions;
  double quantum_ms = 1;
};

struct Outcome {
  double wait_ms = 0;
  double hogs_ms = 0;  // the part of it that is the hogs' quanta
};

bool is_hog(const Adviser::Part& part) { return part.is_whole && !part.is_victim; }

// Those that yield early gather less work in a shorter round, so their turns shrink with it.
Outcome predict(const Adviser::Situation& situation, const Plan& plan) {
  Outcome outcome;
  double whole_before_ms = 0;
  for (std::size_t index = 0; index < situation.parts.size(); ++index) {
    const auto& part = situation.parts[index];
    if (!part.is_whole) continue;
    whole_before_ms += part.turn_ms;
    const bool changes = std::ranges::count(plan.functions, index) != 0;
    const double ms =
        changes ? std::min(part.turn_ms, plan.quantum_ms + part.timeout_ms) : part.turn_ms;
    outcome.wait_ms += ms;
    if (is_hog(part)) outcome.hogs_ms += ms - part.timeout_ms;
  }
  const double scale = whole_before_ms > 0 ? outcome.wait_ms / whole_before_ms : 1;
  for (const auto& part : situation.parts) {
    if (part.is_whole) continue;
    outcome.wait_ms += std::min(part.turn_ms, std::max(part.turn_ms * scale, part.frame_work_ms));
  }
  return outcome;
}

// The longest turn first.
std::vector<std::size_t> find_hogs(const Situations& situations) {
  std::map<std::size_t, double> longest_ms;
  for (const auto& situation : situations) {
    for (std::size_t index = 0; index < situation.parts.size(); ++index) {
      const auto& part = situation.parts[index];
      if (is_hog(part)) longest_ms[index] = std::max(longest_ms[index], part.turn_ms);
    }
  }
  std::vector<std::size_t> hogs;
  hogs.reserve(longest_ms.size());
  for (const auto& [index, ms] : longest_ms) hogs.push_back(index);
  std::ranges::stable_sort(hogs, std::greater{}, [&](auto hog) { return longest_ms.at(hog); });
  return hogs;
}

// The fewest functions, and for those the longest quantum. Timeouts and other victims can put the
// aim out of reach; the hogs' quanta are then held to it, rather than cut to nothing.
Plan find_plan(const Situations& situations, std::span<const std::size_t> hogs, double max_ms) {
  const double aim_ms = max_ms / 2;
  for (const double limit_ms : {aim_ms, max_ms, std::numeric_limits<double>::infinity()}) {
    for (std::size_t count = 1; count <= hogs.size(); ++count) {
      for (auto ms = static_cast<int>(aim_ms); ms >= 1; --ms) {
        const Plan plan{hogs.first(count), static_cast<double>(ms)};
        const auto is_cured = [&](const Adviser::Situation& situation) {
          const auto outcome = predict(situation, plan);
          return outcome.wait_ms <= limit_ms && outcome.hogs_ms <= aim_ms;
        };
        if (std::ranges::all_of(situations, is_cured)) return plan;
      }
    }
  }
  return {hogs};
}

Adviser::Situation situation_of(const DeviceSample& device, std::size_t victim, std::size_t engine,
                                const Wait& wait) {
  const auto& functions = device.functions;
  Adviser::Situation situation{{functions[victim].identity, engine, functions[wait.behind].identity,
                                wait.ms, functions[victim].busy[engine].value_or(0)}};
  const auto turns = turns_before(device, victim, engine).value_or(std::vector<Turn>{});
  for (std::size_t index = 0; index < turns.size(); ++index) {
    const double share = functions[index].busy[engine].value_or(0);
    // A victim's work piles up while it waits, which fills a good part of its turn.
    const bool is_victim = index != wait.behind && is_waiting(device, index, engine);
    situation.parts.push_back(
        {turns[index].ms, share >= contender_share ? timeout_ms(functions[index].profile) : 0,
         share * frame_ms, turns[index].used >= (is_victim ? 0.9 : 0.5), is_victim});
  }
  return situation;
}

// Whether it tells the wait of every function that has work. Without VFs nothing waits.
bool tells_waits(const DeviceSample& device) {
  if (device.problem) return false;
  bool any = device.functions.size() == 1;
  for (const auto& function : device.functions) {
    for (std::size_t engine = 0; engine < function.waits.size(); ++engine) {
      any |= function.waits[engine].has_value();
      if (!function.waits[engine] && function.busy[engine].value_or(1) >= contender_share)
        return false;
    }
  }
  return any;
}

Error why_no_wait(const DeviceSample& device) {
  if (device.problem) return *device.problem;
  for (const auto& function : device.functions) {
    for (const auto& share : function.busy) {
      if (!share) return share.error();
    }
    if (!function.profile.quantum_ms) return function.profile.quantum_ms.error();
  }
  return {Cause::unavailable, "the card lists no engines"};
}

}  // namespace

void Adviser::add(const Sample& sample) {
  const auto quantum = [](const FunctionSample& one) { return if_known(one.profile.quantum_ms); };
  for (const auto& device : sample.devices) {
    auto& card = cards_[device.identity.address];
    if (card.is_judged && (device.problem || device.busy.empty())) continue;
    if (device.identity.engines != card.latest.identity.engines ||
        !std::ranges::equal(device.functions, card.latest.functions, {}, quantum, quantum)) {
      card = {};
    }
    card.latest = device;
    card.is_judged |= tells_waits(device);
    for (std::size_t index = 0; index < device.functions.size(); ++index) {
      const auto& function = device.functions[index];
      for (std::size_t engine = 0; engine < function.waits.size(); ++engine) {
        const auto& wait = function.waits[engine];
        if (!wait || !is_waiting(device, index, engine)) continue;
        auto& worst = card.worst[{engine, index}];
        if (wait->ms >= worst.wait.ms) worst = situation_of(device, index, engine, *wait);
      }
    }
  }
}

CardAdvice Adviser::advise(const Card& card) {
  CardAdvice advice{card.latest.identity};
  if (!card.is_judged && card.worst.empty()) advice.problem = why_no_wait(card.latest);
  Situations situations;
  for (const auto& [place, situation] : card.worst) situations.push_back(situation);
  const auto hogs = find_hogs(situations);
  const auto plan = find_plan(situations, hogs, static_cast<double>(card.latest.max_wait.count()));
  const auto new_ms = static_cast<std::uint64_t>(plan.quantum_ms);
  for (const auto index : plan.functions) {
    const auto& function = card.latest.functions[index];
    const auto old_ms = function.profile.quantum_ms.value_or(0);
    if (old_ms == 0 || old_ms > new_ms)
      advice.changes.push_back({function.identity, old_ms, new_ms});
  }
  std::ranges::sort(advice.changes, {}, [](const auto& change) { return change.function.number; });
  for (const auto& situation : situations) {
    advice.waits.push_back(situation.wait);
    advice.waits.back().expected_ms = std::round(predict(situation, plan).wait_ms * 10) / 10;
  }
  if (advice.waits.empty()) return advice;
  const double longest_ms = std::ranges::max(advice.waits, {}, &LongWait::ms).ms;
  std::ranges::stable_sort(advice.waits, std::greater{}, [&](const LongWait& wait) {
    return std::pair{std::min(wait.ms, like_wait * longest_ms), wait.share};
  });
  return advice;
}

std::vector<CardAdvice> Adviser::advice() const {
  std::vector<CardAdvice> all;
  all.reserve(cards_.size());
  for (const auto& [address, card] : cards_) all.push_back(advise(card));
  return all;
}

}  // namespace zes::top
