#include "zes-top/screen/verdict.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "zes-top/model/marks.hpp"

namespace zes::top::screen {
namespace {

Style mark_style(MarkKind kind) {
  return {kind == MarkKind::over_share ? Ink::alarm : Ink::warning, true};
}

// "llm-serve takes 300% of its share", or "a and 2 more are at their limits".
void add_clause(Line& line, MarkKind kind, const std::vector<const FunctionSample*>& group) {
  const auto use = [](const auto* function) { return entitlement_use(*function).value_or(0); };
  const auto& first = **std::ranges::max_element(group, {}, use);
  line.push_back({function_name(first.identity), mark_style(kind)});
  const bool over = kind == MarkKind::over_share;
  if (group.size() > 1) {
    line.push_back({fmt::format(" and {} more {}", group.size() - 1,
                                over ? "take more than their shares" : "are at their limits")});
  } else if (over) {
    line.push_back({fmt::format(" takes {} of its share", percent(use(&first)))});
  } else {
    line.push_back({" is at its limit"});
  }
}

void add_contention(Line& line, const DeviceSample& device, std::size_t engine) {
  bool begun = false;
  for (const auto kind : {MarkKind::over_share, MarkKind::at_limit}) {
    std::vector<const FunctionSample*> group;
    for (const auto& function : device.functions) {
      const auto& mark = function.mark;
      if (mark && mark->kind == kind && mark->engine == engine) group.push_back(&function);
    }
    if (group.empty()) continue;
    if (!line.empty()) line.push_back({begun ? "; " : ". "});
    if (!begun) line.push_back({engine_title(device.identity, engine) + " is full: ", strong});
    begun = true;
    add_clause(line, kind, group);
  }
}

// ", led by llm-serve with 60%"
std::string leader_text(const DeviceSample& device, std::size_t engine) {
  if (device.functions.size() < 2) return {};
  const auto load = [&](const auto& function) { return function.busy.at(engine).value_or(0); };
  const auto& leader = *std::ranges::max_element(device.functions, {}, load);
  if (load(leader) == 0) return {};
  return fmt::format(", led by {} with {}", function_name(leader.identity), percent(load(leader)));
}

Line load_verdict(const DeviceSample& device, std::size_t engine) {
  const double load = *device.busy[engine];
  const auto name = engine_title(device.identity, engine);
  const auto rest = percent(load) + leader_text(device, engine);
  if (load == 0) return {{"Idle: ", strong}, {"no engine has work"}};
  if (load >= full_engine_share) return {{name + " is full: ", {Ink::warning, true}}, {rest}};
  return {{"No engine is full: ", {Ink::good, true}}, {fmt::format("{} is at {}", name, rest)}};
}

std::optional<Error> first_error(const std::vector<Share>& shares) {
  const auto missing = std::ranges::find(shares, false, &Share::has_value);
  return missing == shares.end() ? std::nullopt : std::optional{missing->error()};
}

Cause cause_of_no_load(const DeviceSample& device) {
  if (device.state == DeviceState::lost) return Cause::lost;
  return load_problem(device).value_or(Error{}).cause;
}

}  // namespace

bool has_marks(const DeviceSample& device) {
  return std::ranges::any_of(device.functions, [](const auto& one) { return bool{one.mark}; });
}

const DeviceSample& most_notable_card(std::span<const DeviceSample> cards,
                                      const DeviceSample& usual) {
  if (has_marks(usual)) return usual;
  if (const auto marked = std::ranges::find_if(cards, has_marks); marked != cards.end()) {
    return *marked;
  }
  const auto load = [](const DeviceSample& card) { return std::max(0.0, peak(card.busy)); };
  const auto& top = *std::ranges::max_element(cards, {}, load);
  return load(top) > load(usual) ? top : usual;
}

Text mark_symbol(MarkKind kind) {
  return {kind == MarkKind::over_share ? "▲" : "■", mark_style(kind)};
}

Text mark_word(MarkKind kind) {
  return {kind == MarkKind::over_share ? "OVER" : "LIMIT", mark_style(kind)};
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

Text condition_text(const DeviceSample& device) {
  if (device.state == DeviceState::asleep) return {"z asleep", {Ink::calm, true}};
  if (device.state == DeviceState::unobserved) return {"z unobserved", {Ink::calm}};
  if (has_marks(device)) return {"▲ contended", {Ink::alarm, true}};
  const double load = peak(device.busy);
  if (load > 0) return {"● busy", {Ink::good}};
  if (load == 0) return {"○ idle", faint};
  switch (cause_of_no_load(device)) {
    case Cause::lost: return {"✕ lost", {Ink::alarm, true, true}};
    case Cause::permission: return {"⊘ denied", {Ink::warning, true}};
    case Cause::unsupported: return {"- unsupported", {Ink::special}};
    default: return {"? unknown"};
  }
}

Line verdict(const DeviceSample& device) {
  Line line;
  for (std::size_t engine = 0; engine < device.identity.engines.size(); ++engine) {
    add_contention(line, device, engine);
  }
  if (!line.empty()) return line;

  const Style style{condition_text(device).style.ink, true};
  if (device.state == DeviceState::asleep) {
    return {{"Asleep: ", style}, {"the card is suspended, and wakes when it gets work"}};
  }
  if (const auto engine = busiest(device.busy)) return load_verdict(device, *engine);
  const Text rest{device.partial ? "the load shown is only that of the visible processes"
                                 : "the card's load is unknown"};
  switch (cause_of_no_load(device)) {
    case Cause::lost:
      return {{"Lost: ", style}, {"the card is gone, and shows again if it returns"}};
    case Cause::permission: return {{"Denied: ", style}, rest};
    case Cause::unsupported: return {{"Unsupported: ", style}, rest};
    default: return {{"Not measured: ", style}, rest};
  }
}

Line function_summary(const DeviceSample& device, const FunctionSample& function) {
  const auto& identity = function.identity;
  Line line{{function_name(identity), {Ink::accent, true}}};
  const auto engine = function.mark ? function.mark->engine : busiest(function.busy);
  if (!engine) {
    const auto error = first_error(function.busy);
    line.push_back({": " + (error ? error->reason : "its load is unknown")});
  } else if (const double load = function.busy[*engine].value_or(0); load == 0) {
    line.push_back({" is idle"});
  } else {
    auto words =
        fmt::format(" uses {} of {}", percent(load), engine_title(device.identity, *engine));
    if (*engine < function.entitlement_use.size() && function.entitlement_use[*engine]) {
      words += fmt::format(", {} of its share", percent(*function.entitlement_use[*engine]));
    }
    line.push_back({words});
  }
  if (identity.owner) line.push_back({" · " + identity.owner->kind, faint});
  if (identity.address) line.push_back({" · " + identity.address->str(), faint});
  return line;
}

}  // namespace zes::top::screen
