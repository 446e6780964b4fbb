#include "zes-top/output/advice.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "support/json_writer.hpp"
#include "zes-top/output/columns.hpp"
#include "zes-top/output/words.hpp"

namespace zes::top {
namespace {

std::string finding(const CardAdvice& card, std::chrono::milliseconds max_wait) {
  if (card.problem) return "No advice, since waits cannot be told: " + describe(*card.problem);
  if (card.waits.empty()) {
    return fmt::format("Nothing to improve: no function is starved and waits more than {} ms.",
                       max_wait.count());
  }
  const auto& worst = card.waits.front();
  return fmt::format(
      "{} waits up to {} for {}, behind {}.{}", named_function(worst.function), wait_text(worst.ms),
      engine_title(card.identity, worst.engine), named_function(worst.behind),
      card.waits.size() == 1 ? "" : fmt::format(" It is one of {} long waits.", card.waits.size()));
}

double expected_ms(const CardAdvice& card) {
  return std::ranges::max(card.waits, {}, &LongWait::expected_ms).expected_ms;
}

std::string price(const CardAdvice& card) {
  const auto most = std::ranges::max(card.changes, {}, [](const QuantumChange& change) {
    return change.old_ms - 1;  // unlimited is the longest
  });
  return fmt::format(
      "The price is more switches, each of which costs a little time: while others want the "
      "engine, "
      "{} is stopped after {} in place of {}.",
      named_function(most.function), quantum_words(most.new_ms),
      most.old_ms == 0 ? "running to the end" : quantum_words(most.old_ms));
}

std::string card_text(const CardAdvice& card, std::chrono::milliseconds max_wait,
                      std::size_t width) {
  const auto& identity = card.identity;
  auto text = fmt::format("{}  {}  ({})\n", identity.address.str(), identity.name, identity.driver);
  const auto say = [&](const std::string& words) {
    for (const auto line : wrap_words(words, width)) text.append(line) += '\n';
  };
  const auto list = [&](std::string QuantumChange::*command) {
    for (const auto& change : card.changes) {
      if (!(change.*command).empty()) text += "  " + change.*command + '\n';
    }
  };
  say(finding(card, max_wait));
  if (card.waits.empty()) return text;
  if (card.changes.empty()) {
    say("Shorter quanta would not help: the wait is for preemption timeouts, or for many short "
        "turns. Lower preempt_timeout_us, or move a VM to another card.");
    return text;
  }
  text += '\n';
  for (const auto& change : card.changes) {
    say(fmt::format("Shorten the quantum of {} from {} to {}.", named_function(change.function),
                    quantum_words(change.old_ms), quantum_words(change.new_ms)));
  }
  list(&QuantumChange::command);
  text += '\n';
  const bool falls_short = expected_ms(card) > static_cast<double>(max_wait.count());
  say(fmt::format(
      "Expect a wait of up to {}; waits are estimates.{} {}", wait_text(expected_ms(card)),
      falls_short ? " The rest is preemption timeouts and the turns of others that wait." : "",
      price(card)));
  say(
      fmt::format("The change is lost when VFs are disabled or the driver is loaded again. {}{}To "
                  "undo it now:",
                  card.caveat, card.caveat.empty() ? "" : " "));
  list(&QuantumChange::undo);
  return text;
}

void add_advice(JsonWriter& json, const CardAdvice& card, std::chrono::milliseconds max_wait) {
  json.key("address").value(card.identity.address.str());
  json.key("driver").value(card.identity.driver);
  json.key("finding").value(finding(card, max_wait));
  if (card.problem) json.key("reason").value(card.problem->reason);
  json.key("waits").array(card.waits, [&](const LongWait& wait) {
    json.object([&] {
      json.key("function").value(wait.function.number);
      json.key("engine").value(card.identity.engines[wait.engine].name());
      json.key("tile").value(card.identity.engines[wait.engine].tile);
      json.key("behind").value(wait.behind.number);
      json.key("wait_ms").value(wait.ms);
      json.key("expected_wait_ms").value(wait.expected_ms);
    });
  });
  json.key("changes").array(card.changes, [&](const QuantumChange& change) {
    json.object([&] {
      json.key("function").value(change.function.number);
      json.key("quantum_ms").value(change.new_ms);
      json.key("command").value(change.command);
      json.key("undo").value(change.undo);
    });
  });
}

}  // namespace

std::string advice_text(const AdviceReport& report, std::size_t width) {
  std::string text = report.simulated ? "SIMULATED: the commands are for a real card\n" : "";
  for (const char* gap = ""; const auto& card : report.cards) {
    text += std::exchange(gap, "\n") + card_text(card, report.max_wait, width);
  }
  return text;
}

std::string advice_json(const AdviceReport& report) {
  JsonWriter json;
  json.object([&] {
    json.key("schema").value(1U);
    json.key("simulated").boolean(report.simulated);
    json.key("max_wait_ms").value(static_cast<std::uint64_t>(report.max_wait.count()));
    json.key("devices").array(report.cards, [&](const CardAdvice& card) {
      json.object([&] { add_advice(json, card, report.max_wait); });
    });
  });
  return std::move(json).line();
}

}  // namespace zes::top
