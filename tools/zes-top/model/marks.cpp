#include "zes-top/model/marks.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace zes::top {
namespace {

// The share of the engine that a contender is entitled to. It is 0 for any other function, and
// if unknown, which can only raise the fair parts of the rest.
double contending_entitlement(const FunctionSample& function, std::size_t engine) {
  if (function.entitlement_use.empty()) return 0;
  const double busy = function.busy[engine].value_or(0);
  const double use = function.entitlement_use[engine].value_or(0);
  return busy >= contender_share && use > 0 ? busy / use : 0;
}

bool exceeds_fair_part(const DeviceSample& device, const FunctionSample& self, std::size_t engine) {
  const double own = contending_entitlement(self, engine);
  if (own == 0) return false;
  double all = 0;
  for (const auto& function : device.functions) all += contending_entitlement(function, engine);
  return *self.busy[engine] >= over_fair_part * own / all * *device.busy[engine];
}

// What a function's load costs the others on an engine.
struct Harm {
  bool is_possible = false;  // another one waits, or wants the engine and has no known wait
  bool is_chief = false;     // one waits for this function above all
};

Harm harm_of(const DeviceSample& device, std::size_t function, std::size_t engine) {
  Harm harm;
  for (std::size_t other = 0; other < device.functions.size(); ++other) {
    const auto& load = device.functions[other];
    if (other == function || load.busy[engine].value_or(0) < contender_share) continue;
    const auto wait = wait_on(load, engine);
    if (wait && !is_waiting(device, other, engine)) continue;
    harm.is_possible = true;
    harm.is_chief |= wait && wait->behind == function;
  }
  return harm;
}

}  // namespace

bool is_waiting(const DeviceSample& device, std::size_t function, std::size_t engine) {
  const auto wait = wait_on(device.functions[function], engine);
  const double share = device.functions[function].busy[engine].value_or(0);
  return wait && wait->ms > static_cast<double>(device.max_wait.count()) &&
         share >= contender_share && device.busy[engine].value_or(0) >= full_engine_share &&
         std::ranges::any_of(device.functions, [&](const FunctionSample& other) {
           return other.busy[engine].value_or(0) > 2 * share;
         });
}

std::optional<MarkKind> mark_on_engine(const DeviceSample& device, std::size_t function,
                                       std::size_t engine) {
  const auto& self = device.functions[function];
  if (self.entitlement_use.empty() || device.busy[engine].value_or(0) < full_engine_share) {
    return std::nullopt;
  }
  if (is_waiting(device, function, engine)) return MarkKind::waiting;
  const double use = self.entitlement_use[engine].value_or(0);
  if (use < at_limit_use) return std::nullopt;
  const auto harm = harm_of(device, function, engine);
  if (harm.is_possible && use >= over_share_use && exceeds_fair_part(device, self, engine)) {
    return MarkKind::over_share;
  }
  // The cause of a wait must not pass for a victim.
  return harm.is_chief ? std::nullopt : std::optional{MarkKind::at_limit};
}

std::optional<Mark> find_mark(const DeviceSample& device, std::size_t function) {
  const auto& self = device.functions[function];
  const auto rank = [&](const Mark& mark) {
    const bool waits = mark.kind == MarkKind::waiting;
    return std::pair{waits ? wait_on(self, mark.engine).value_or(Wait{}).ms : 0,
                     self.busy[mark.engine].value_or(0)};
  };
  std::optional<Mark> mark;
  for (std::size_t engine = 0; engine < self.busy.size(); ++engine) {
    const auto kind = mark_on_engine(device, function, engine);
    if (kind && (!mark || rank({*kind, engine}) > rank(*mark))) mark = {*kind, engine};
  }
  return mark;
}

bool is_contended(const DeviceSample& device) {
  return std::ranges::any_of(device.functions, [](const FunctionSample& function) {
    const auto& mark = function.mark;
    return mark && (mark->kind != MarkKind::at_limit || !wait_on(function, mark->engine));
  });
}

std::string_view mark_name(MarkKind kind) {
  constexpr std::array names{"at-limit", "over-share", "waiting"};
  return names.at(static_cast<std::size_t>(kind));
}

}  // namespace zes::top
