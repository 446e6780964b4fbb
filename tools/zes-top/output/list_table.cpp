#include "zes-top/output/list_table.hpp"

#include <fmt/core.h>

namespace zes::top {
namespace {

std::string owner_text(const std::optional<Owner>& owner) {
  return owner ? fmt::format("{} ({})", owner->name, owner->kind) : "-";
}

std::string card_lines(const DeviceSample& card) {
  const auto& identity = card.identity;
  auto text = fmt::format("{}  {}  ({})\n", identity.address.str(), identity.name, identity.driver);
  for (const auto& function : card.functions) {
    const auto& [number, address, owner] = function.identity;
    if (number == 0 && !owner) continue;
    text += fmt::format("  {:<7}{:<14}{}\n", number == 0 ? "PF" : fmt::format("VF {}", number),
                        address ? address->str() : "n/a", owner_text(owner));
  }
  if (card.functions.size() == 1 && !card.problem) text += "  no VFs are enabled\n";
  for (const auto& error : {card.problem, card.owners_problem}) {
    if (!error) continue;
    text += fmt::format("  n/a: {}\n", error->reason);
    if (!error->remedy.empty()) text += fmt::format("       {}\n", error->remedy);
  }
  return text;
}

}  // namespace

std::string list_table(const Sample& cards) {
  std::string text = cards.simulated ? fmt::format("SIMULATED ({} data)\n", cards.backend) : "";
  for (const auto& card : cards.devices) text += card_lines(card);
  return text;
}

}  // namespace zes::top
