#include "device/driver.hpp"

#include <gtest/gtest.h>

#include "unit/core/fake_card.hpp"

namespace zes::test {
namespace {

class DriverTest : public testing::Test {
 protected:
  void plug(std::uint32_t bus) {
    auto card = std::make_shared<FakeCard>(std::vector<EngineId>(1), 0);
    card->card_info.address.bus = bus;
    found.cards.push_back(card);
  }

  Scan found;
  Driver driver{std::make_unique<ListBackend>(found)};
};

TEST_F(DriverTest, NewCardTakesItsPlaceByAddressAndHandlesStay) {
  plug(9);
  auto* first = driver.devices()->at(0);
  plug(3);
  const auto devices = driver.devices().value();
  ASSERT_EQ(devices.size(), 2U);
  EXPECT_EQ(devices[0]->info().address.bus, 3U);
  EXPECT_EQ(devices[1], first);
}

TEST_F(DriverTest, LostCardStaysListedUntilAnotherTakesItsAddress) {
  plug(3);
  auto* lost = driver.devices()->at(0);
  found.cards.clear();
  EXPECT_EQ(driver.devices().value(), std::vector{lost});

  plug(3);
  ASSERT_EQ(driver.devices()->size(), 1U);
  EXPECT_NE(driver.devices()->at(0), lost);
  EXPECT_EQ(lost->info().address.bus, 3U);
}

TEST_F(DriverTest, CardThatComesBackAfterAnotherKeepsItsHandle) {
  plug(3);
  auto* first = driver.devices()->at(0);
  const auto first_cards = std::exchange(found.cards, {});
  plug(3);
  ASSERT_NE(driver.devices()->at(0), first);

  found.cards = first_cards;
  EXPECT_EQ(driver.devices().value(), std::vector{first});
  EXPECT_EQ(driver.find({.bus = 3}), first);
}

TEST_F(DriverTest, NoDeviceComesWithTheBackendsReason) {
  found.absence = Error{Cause::unsupported, "nothing here"};
  EXPECT_EQ(driver.check_any_device().error().reason, "nothing here");
  EXPECT_EQ(driver.find({.bus = 3}).error().cause, Cause::invalid);
}

}  // namespace
}  // namespace zes::test
