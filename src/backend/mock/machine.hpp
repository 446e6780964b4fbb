#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "backend/mock/mock_card.hpp"

namespace zes::mock {

// A running scenario: its cards, lost ones too, and their clock. The set never changes.
struct Machine {
  explicit Machine(Scenario scenario);

  Result<MockCard*> find_card(std::string_view address) const;

  std::shared_ptr<MockClock> clock;
  std::vector<std::shared_ptr<MockCard>> cards;
};

}  // namespace zes::mock
