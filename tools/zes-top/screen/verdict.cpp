#include "zes-top/screen/verdict.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "zes-top/model/marks.hpp"
#include "zes-top/model/waits.hpp"

namespace zes::top::screen {
namespace {

Style mark_style(MarkKind kind) {
  return {kind == MarkKind::at_limit ? Ink::warning : Ink::alarm, true};
}

}  // namespace

const DeviceSample& most_notable_card(std::span<const DeviceSample> cards,
                                      const DeviceSample& usual) {
  if (is_contended(usual)) return usual;
  if (const auto marked = std::ranges::find_if(cards, is_contended); marked != cards.end()) {
    return *marked;
  }
  const auto load = [](const DeviceSample& card) { return std::max(0.0, peak(card.busy)); };
  const auto& top = *std::ranges::max_element(cards, {}, load);
  return load(top) > load(usual) + 0.05 ? top : usual;
}

Text mark_symbol(MarkKind kind) {
  constexpr std::array symbols{"■", "▲", "▼"};
  return {symbols.at(static_cast<std::size_t>(kind)), mark_style(kind)};
}

Text mark_word(MarkKind kind) {
  constexpr std::array words{"LIMIT", "OVER", "WAITS"};
  return {words.at(static_cast<std::size_t>(kind)), mark_style(kind)};
}

Text condition_text(const DeviceSample& device) {
  if (device.state == DeviceState::asleep) return {"z asleep", {Ink::calm, true}};
  if (device.state == DeviceState::unobserved) return {"z unobserved", {Ink::calm}};
  if (is_contended(device)) return {"▲ contended", {Ink::alarm, true}};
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

Line verdict(const DeviceSample& device, const std::optional<Focus>& focus) {
  auto [lead, rest] = headline_of(device, focus);
  const bool is_full = peak(device.busy) >= full_engine_share && !is_contended(device);
  const Ink ink = is_full ? Ink::warning : condition_text(device).style.ink;
  return {{std::move(lead), {ink, true}}, {std::move(rest)}};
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
    const auto wait = function.waits.empty() ? wait_of(device, identity.number, *engine)
                                             : wait_on(function, *engine);
    if (wait && wait->ms > 0) {
      words += ", and can wait " + wait_text(wait->ms);
    } else if (function.mark && function.entitlement_use[*engine]) {
      words += fmt::format(", {} of its share", percent(*function.entitlement_use[*engine]));
    }
    line.push_back({words});
  }
  if (identity.owner) line.push_back({" · " + identity.owner->kind, faint});
  if (identity.address) line.push_back({" · " + identity.address->str(), faint});
  return line;
}

}  // namespace zes::top::screen
