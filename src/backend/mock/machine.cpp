#include "backend/mock/machine.hpp"

#include <fmt/core.h>

namespace zes::mock {

Machine::Machine(Scenario scenario) : clock{std::make_shared<MockClock>(scenario.manual_clock)} {
  for (auto& device : scenario.devices) {
    cards.push_back(std::make_shared<MockCard>(std::move(device), cards.size(), clock));
  }
}

Result<MockCard*> Machine::find_card(std::string_view address) const {
  const auto wanted = parse_address(address);
  if (!wanted) return fail(wanted.error());
  for (const auto& card : cards) {
    if (card->info().address == *wanted) return card.get();
  }
  return fail(Cause::invalid, fmt::format("the scenario has no device at {}", wanted->str()));
}

}  // namespace zes::mock
