#include <algorithm>

#include <fmt/core.h>

#include "zes-top/output/columns.hpp"
#include "zes-top/output/formats.hpp"
#include "zes-top/output/words.hpp"

namespace zes::top {
namespace {

std::string owner_or_dash(const FunctionSample& function) {
  return function.identity.owner ? titled(*function.identity.owner) : "-";
}

std::string profile_words(const Profile& profile) {
  std::string words;
  if (profile.quantum_ms) words += "  quantum " + quantum_words(*profile.quantum_ms);
  if (profile.vram_quota_bytes) words += "  quota " + bytes_text(*profile.vram_quota_bytes);
  return words;
}

std::string card_lines(const DeviceSample& card) {
  constexpr std::size_t widest_aligned = 30;
  const auto& identity = card.identity;
  auto text = fmt::format("{}  {}  ({})\n", identity.address.str(), identity.name, identity.driver);
  std::size_t width = 0;
  for (const auto& function : card.functions) {
    width = std::clamp(columns_of(owner_or_dash(function)), width, widest_aligned);
  }
  for (const auto& function : card.functions) {
    const auto& [number, address, owner] = function.identity;
    const auto profile = card.functions.size() > 1 ? profile_words(function.profile) : "";
    if (number == 0 && !owner && profile.empty()) continue;
    auto name = owner_or_dash(function);
    if (!profile.empty()) name = fit_columns(name, std::max(width, columns_of(name)));
    text += fmt::format("  {:<7}{:<14}{}{}\n", function_title(function.identity),
                        address ? address->str() : "n/a", name, profile);
  }
  if (card.functions.size() == 1 && !card.problem) text += "  no VFs are enabled\n";
  for (const auto& error : {card.problem, card.owners_problem}) {
    if (error) text += note_lines(*error, "  ");
  }
  return text;
}

}  // namespace

std::string list_table(const Sample& cards) {
  std::string text = origin_label(cards);
  if (!text.empty()) text += '\n';
  for (const auto& card : cards.devices) text += card_lines(card);
  return text;
}

}  // namespace zes::top
