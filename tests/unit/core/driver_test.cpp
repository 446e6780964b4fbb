#include "device/driver.hpp"

#include <gtest/gtest.h>

#include "unit/core/fake_card.hpp"

namespace zes::test {
namespace {

class DriverTest : public testing::Test {
 protected:
  struct ListBackend : Backend {
    explicit ListBackend(Scan& next) : found{next} {}
    std::string_view name() const override { return "list"; }
    Result<Scan> scan() override { return found; }
    Scan& found;
  };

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

TEST_F(DriverTest, NoDeviceComesWithTheBackendsReason) {
  found.absence = Error{Cause::unsupported, "nothing here"};
  EXPECT_EQ(driver.check_any_device().error().reason, "nothing here");
  EXPECT_EQ(driver.find({.bus = 3}).error().cause, Cause::invalid);
}

}  // namespace
}  // namespace zes::test
