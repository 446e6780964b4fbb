#include "zes-top/output/headline.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "zes-top/model/marks.hpp"
#include "zes-top/output/words.hpp"

namespace zes::top {
namespace {

std::vector<Focus> long_waits(const DeviceSample& device) {
  std::vector<Focus> waits;
  for (std::size_t function = 0; function < device.functions.size(); ++function) {
    const auto& own = device.functions[function].waits;
    for (std::size_t engine = 0; engine < own.size(); ++engine) {
      if (is_waiting(device, function, engine)) waits.push_back({engine, function, own[engine]});
    }
  }
  return waits;
}

Focus longest_wait(const DeviceSample& device, std::vector<Focus> waits, const Focus& held) {
  const auto wait_in = [](const Focus& one) { return one.wait.value_or(Wait{}); };
  const auto ms_of = [&](const Focus& one) { return wait_in(one).ms; };
  const double longest_ms = ms_of(std::ranges::max(waits, {}, ms_of));
  std::erase_if(waits, [&](const Focus& one) { return ms_of(one) < like_wait * longest_ms; });
  for (const auto& one : waits) {
    if (!held.wait || one.engine != held.engine || one.function != held.function) continue;
    const auto& leader = device.functions[std::min(held.wait->behind, device.functions.size() - 1)];
    const auto& cause = device.functions[wait_in(one).behind];
    const bool is_as_before =
        std::abs(ms_of(one) - ms_of(held)) <= ms_of(held) / 10 &&
        leader.busy[one.engine].value_or(0) >= 0.8 * cause.busy[one.engine].value_or(0);
    return is_as_before && held.wait->behind < device.functions.size() ? held : one;
  }
  return std::ranges::max(waits, {}, [&](const Focus& one) {
    return device.functions[one.function].busy[one.engine].value_or(0);
  });
}

// The busiest, or `held` if that is within 5 points of it and on the same side of full.
std::optional<std::size_t> nearly_busiest(const std::vector<Share>& shares, std::size_t held) {
  const double top = peak(shares);
  const double own = held < shares.size() ? shares[held].value_or(0) : 0;
  const bool stays =
      own > 0 && own >= top - 0.05 && (own >= full_engine_share) == (top >= full_engine_share);
  return stays ? held : busiest(shares);
}

Headline wait_headline(const DeviceSample& device, const Focus& focus, const Wait& wait) {
  std::set<std::size_t> others;
  for (const auto& one : long_waits(device)) others.insert(one.function);
  others.erase(focus.function);
  const auto name = [&](auto index) { return function_name(device.functions[index].identity); };
  return {fmt::format("{} waits up to {} for {}", name(focus.function), wait_text(wait.ms),
                      engine_title(device.identity, focus.engine)),
          fmt::format(", behind {}{}", name(wait.behind),
                      others.empty() ? ""
                                     : fmt::format("; {} more {}", others.size(),
                                                   others.size() == 1 ? "waits" : "wait"))};
}

// "llm-serve takes 300% of its share", "a and 2 more are at their limits", or nothing.
std::string mark_clause(const DeviceSample& device, std::size_t engine, MarkKind kind) {
  std::vector<const FunctionSample*> group;
  for (const auto& function : device.functions) {
    const auto& mark = function.mark;
    if (mark && mark->kind == kind && mark->engine == engine) group.push_back(&function);
  }
  if (group.empty()) return {};
  const auto use = [](const auto* function) { return entitlement_use(*function).value_or(0); };
  const auto& first = **std::ranges::max_element(group, {}, use);
  const auto name = function_name(first.identity);
  const bool over = kind == MarkKind::over_share;
  if (group.size() > 1) {
    return fmt::format("{} and {} more {}", name, group.size() - 1,
                       over ? "take more than their shares" : "are at their limits");
  }
  return over ? fmt::format("{} takes {} of its share", name, percent(use(&first)))
              : name + " is at its limit";
}

// For a card whose waits are unknown.
Headline marks_headline(const DeviceSample& device) {
  Headline line;
  for (std::size_t engine = 0; engine < device.identity.engines.size(); ++engine) {
    const auto over = mark_clause(device, engine, MarkKind::over_share);
    const auto limited = mark_clause(device, engine, MarkKind::at_limit);
    if (over.empty() && limited.empty()) continue;
    const auto full = engine_title(device.identity, engine) + " is full: ";
    line.rest += line.lead.empty() ? "" : ". " + full;
    line.rest += fmt::format("{}{}{}", over, over.empty() || limited.empty() ? "" : "; ", limited);
    if (line.lead.empty()) line.lead = full;
  }
  return line;
}

Headline load_headline(const DeviceSample& device, const Focus& focus) {
  const double load = device.busy[focus.engine].value_or(0);
  if (load == 0) return {"Idle: ", "no engine has work"};
  const auto name = engine_title(device.identity, focus.engine);
  auto rest = percent(load);
  if (device.functions.size() > 1) {
    const auto& leader = device.functions[focus.function];
    if (const double share = leader.busy[focus.engine].value_or(0); share > 0) {
      rest += fmt::format(", led by {} with {}", function_name(leader.identity), percent(share));
    }
    if (load >= full_engine_share && wait_on(leader, focus.engine)) rest += "; nobody is starved";
  }
  if (load >= full_engine_share) return {name + " is full: ", rest};
  return {"No engine is full: ", fmt::format("{} is at {}", name, rest)};
}

}  // namespace

std::optional<Focus> find_focus(const DeviceSample& device, const std::optional<Focus>& held) {
  constexpr auto none = static_cast<std::size_t>(-1);
  const auto before = held.value_or(Focus{none, none});
  if (auto waits = long_waits(device); !waits.empty()) {
    return longest_wait(device, std::move(waits), before);
  }
  const auto engine = nearly_busiest(device.busy, before.engine);
  if (!engine) return std::nullopt;
  std::vector<Share> users;
  users.reserve(device.functions.size());
  for (const auto& function : device.functions) users.push_back(function.busy[*engine]);
  return Focus{*engine, nearly_busiest(users, before.function).value_or(0)};
}

Headline headline_of(const DeviceSample& device, const std::optional<Focus>& focus) {
  if (focus && focus->wait) return wait_headline(device, *focus, *focus->wait);
  if (is_contended(device)) return marks_headline(device);
  if (device.state == DeviceState::asleep) {
    return {"Asleep: ", "the card is suspended, and wakes when it gets work"};
  }
  if (focus) return load_headline(device, *focus);
  const char* rest = device.partial ? "the load shown is only that of the visible processes"
                                    : "the card's load is unknown";
  switch (cause_of_no_load(device)) {
    case Cause::lost: return {"Lost: ", "the card is gone, and shows again if it returns"};
    case Cause::permission: return {"Denied: ", rest};
    case Cause::unsupported: return {"Unsupported: ", rest};
    default: return {"Not measured: ", rest};
  }
}

std::optional<Error> load_problem(const DeviceSample& device) {
  if (device.problem) return device.problem;
  if (auto error = first_error(device.busy)) return error;
  for (const auto& function : device.functions) {
    if (function.identity.number != 0 && function.stuck_engines.empty()) continue;
    if (auto error = first_error(function.busy)) return error;
  }
  return std::nullopt;
}

std::optional<Error> first_error(const std::vector<Share>& shares) {
  const auto missing = std::ranges::find(shares, false, &Share::has_value);
  return missing == shares.end() ? std::nullopt : std::optional{missing->error()};
}

Cause cause_of_no_load(const DeviceSample& device) {
  if (device.state == DeviceState::lost) return Cause::lost;
  return load_problem(device).value_or(Error{}).cause;
}

}  // namespace zes::top
