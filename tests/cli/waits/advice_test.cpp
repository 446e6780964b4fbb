// Advice is applied to the mock's scheduler, which must then serve the desktops in full.

#include "zes-top/model/advice.hpp"

#include "cli/waits/scheduled_card.hpp"
#include "zes-top/model/marks.hpp"

namespace zes::test {
namespace {

top::CardAdvice advice_for(ScheduledCard& card) {
  top::Adviser adviser;
  for (int second = 0; second < 3; ++second) adviser.add({.devices = {card.sample_second()}});
  return adviser.advice().at(0);
}

TEST(Advice, CuresTheStutterByChangingOnlyTheHogs) {
  const std::vector<std::pair<std::vector<Tenant>, std::vector<std::uint32_t>>> cases{
      {{{8}, desktop, hog(100), {}}, {2}},
      {{{8}, desktop, hog(100), hog(100), hog(80)}, {2, 3, 4}},
      {{{8}, desktop, hog(100), hog(2)}, {2}},
      {{{8}, desktop, hog(200), desktop}, {2}}};
  for (const auto& [tenants, expected] : cases) {
    ScheduledCard card{tenants};
    ASSERT_LT(*card.sample_second().functions[1].busy[0], 0.1);
    const auto advice = advice_for(card);
    std::vector<std::uint32_t> changed;
    for (const auto& change : advice.changes) {
      changed.push_back(change.function.number);
      card.set_quantum(change.function.number, change.new_ms);
    }
    EXPECT_EQ(changed, expected);
    const auto after = card.sample_second();
    EXPECT_NEAR(*after.functions[1].busy[0], 4 / 16.7, 0.01);
    EXPECT_FALSE(is_contended(after));
    EXPECT_LE(advice.waits.at(0).expected_ms, 16.5);
    EXPECT_THAT(advice_for(card).changes, testing::IsEmpty());
  }
}

TEST(Advice, ForgetsWaitsFromBeforeAChangeOfQuanta) {
  ScheduledCard card{{{8}, desktop, hog(100)}};
  top::Adviser adviser;
  adviser.add({.devices = {card.sample_second()}});
  EXPECT_THAT(adviser.advice().at(0).waits, testing::SizeIs(1));
  card.set_quantum(2, 4);
  adviser.add({.devices = {card.sample_second()}});
  EXPECT_THAT(adviser.advice().at(0).waits, testing::IsEmpty());
}

}  // namespace
}  // namespace zes::test
