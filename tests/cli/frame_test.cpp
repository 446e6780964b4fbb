// The full-screen view's layout and keys, without a terminal.
#include "zes-top/screen/frame.hpp"

#include <gmock/gmock.h>

namespace zes::top::screen {
namespace {

using testing::HasSubstr;
using testing::Not;

// ccs0 is full: the last VF takes three quarters, and the one before it the rest.
DeviceSample contended_card(std::uint32_t bus, std::uint32_t vfs) {
  DeviceSample card{.identity = {{.bus = bus}, "Arc", "xe", {{}, {0, EngineClass::compute}}},
                    .busy = {0.0, 1.0}};
  for (std::uint32_t number = 0; number <= vfs; ++number) {
    card.functions.push_back(
        {.identity = {number, {}, FunctionOwner{"vm", "vm-" + std::to_string(number)}},
         .busy = {0.0, 0.0},
         .entitlement_use = {0.0, 0.0}});
  }
  const auto load = [&](std::uint32_t number, double busy, MarkKind kind) {
    card.functions[number].busy[1] = busy;
    card.functions[number].entitlement_use[1] = busy * 4;
    card.functions[number].mark = Mark{kind, 1};
  };
  load(vfs, 0.75, MarkKind::over_share);
  load(vfs - 1, 0.25, MarkKind::at_limit);
  return card;
}

Model model_of(std::vector<DeviceSample> cards) {
  Model model;
  model.add({.devices = std::move(cards)});
  return model;
}

std::string ascii_frame(const Model& model, Size size = {80, 24}) {
  Canvas canvas{size, false};
  draw_frame(canvas, model);
  std::string text;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) text += static_cast<char>(canvas.at(x, y).character);
    text += '\n';
  }
  return text;
}

TEST(Frame, FitsEverySizeInEveryMode) {
  auto odd = contended_card(4, 63);
  odd.functions[63].identity.owner->name = "仮想マシン仮想マシン仮想マシンe\u0301";
  odd.problem = Error{Cause::failed, std::string(40, 'x'), "仮想 マシン"};
  for (Model model : {model_of({odd, contended_card(5, 2)}), model_of({{}}), model_of({})}) {
    for (const unsigned char pressed : {'s', 'e', '>', '\t', '?'}) {
      model.press(pressed);
      for (const Size size : {Size{0, 0}, {1, 1}, {3, 40}, {10, 3}, {33, 9}, {161, 7}}) {
        EXPECT_EQ(ascii_frame(model, size).size(), (size.width + 1) * size.height);
      }
    }
  }
}

TEST(Frame, ShowsEightCardsAndTheMarkedOfSixtyThreeVfsAt80By24) {
  std::vector<DeviceSample> cards;
  for (std::uint32_t bus = 1; bus <= 8; ++bus) cards.push_back(contended_card(bus, 63));
  const auto text = ascii_frame(model_of(cards));
  for (char bus = '1'; bus <= '8'; ++bus) {
    EXPECT_THAT(text, HasSubstr(std::string{" 0000:0"} + bus + ":00.0"));
  }
  EXPECT_THAT(text, HasSubstr("ccs0 is full: vm-63 takes 300% of its share; vm-62 is at its"));
  EXPECT_THAT(text, HasSubstr("# VF 62 vm-62"));
  EXPECT_THAT(text, HasSubstr("! VF 63 vm-63"));
}

TEST(Frame, CountsTheMarksThatAreOutOfView) {
  Model model = model_of({contended_card(3, 63)});
  model.press(key::home);
  EXPECT_THAT(ascii_frame(model), HasSubstr("more, 2 marked"));
  model.press('m');
  EXPECT_THAT(ascii_frame(model), Not(HasSubstr("marked")));
}

TEST(Frame, TheMarkKeyGoesRoundAllCards) {
  Model model = model_of({contended_card(3, 2), contended_card(4, 5)});
  for (const auto& expected : {std::pair{3U, 1U}, {3U, 2U}, {4U, 4U}, {4U, 5U}, {3U, 1U}}) {
    EXPECT_EQ(std::pair(model.card.bus, model.function), expected);
    model.press('m');
  }
}

TEST(Frame, AWideCharacterIsNeverCutInHalf) {
  Canvas canvas{{4, 1}, true};
  Area{canvas}.put(0, "仮想機");
  EXPECT_EQ(canvas.at(0, 0).character, U'仮');
  EXPECT_EQ(canvas.at(1, 0).character, U'\0');
  EXPECT_EQ(canvas.at(2, 0).character, U'…');
}

TEST(Frame, HistoryIsBounded) {
  History history;
  const auto card = contended_card(3, 2);
  for (int sample = 0; sample < 400; ++sample) history.add(card);
  EXPECT_THAT(history.series([](const Moment& moment) { return moment.function(2).peak; }),
              testing::AllOf(testing::SizeIs(300), testing::Each(0.75F)));
}

}  // namespace
}  // namespace zes::top::screen
