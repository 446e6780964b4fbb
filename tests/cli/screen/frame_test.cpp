// The full-screen view's layout and keys, without a terminal.
#include "zes-top/screen/frame.hpp"

#include <gmock/gmock.h>

#include "zes-top/screen/widgets.hpp"

namespace zes::top::screen {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// ccs0 is full: the last VF takes three quarters, and the one before it the rest.
DeviceSample contended_card(std::uint32_t bus, std::uint32_t vfs) {
  DeviceSample card{.identity = {{.bus = bus}, "Arc", "xe", {{}, {0, EngineClass::compute}}},
                    .busy = {0.0, 1.0}};
  for (std::uint32_t number = 0; number <= vfs; ++number) {
    card.functions.push_back({.identity = {number, {}, Owner{"vm", "vm-" + std::to_string(number)}},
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

// The host alone, on one engine.
DeviceSample plain_card(std::uint32_t bus, double load) {
  return {.identity = {{.bus = bus}, "Arc", "xe", {{}}},
          .busy = {load},
          .functions = {{.busy = {load}}}};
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

// With all five classes, and no process.
Model eight_cards(std::uint32_t vfs) {
  std::vector<DeviceSample> cards;
  for (std::uint32_t bus = 1; bus <= 8; ++bus) {
    auto& card = cards.emplace_back(contended_card(bus, vfs));
    card.processes = std::vector<ProcessSample>{};
    for (const auto more : {EngineClass::copy, EngineClass::video, EngineClass::video_enhance}) {
      card.identity.engines.push_back({0, more});
      card.busy.emplace_back(0.0);
      for (auto& function : card.functions) function.busy.emplace_back(0.0);
    }
  }
  return model_of(cards);
}

TEST(Frame, EightCardsScrollAndIdleVfsFoldAt80By24) {
  Model model = eight_cards(63);
  EXPECT_THAT(ascii_frame(model),
              AllOf(HasSubstr("ccs0 is full: vm-63 takes 300% of its share; vm-62 is at its"),
                    HasSubstr(" 0000:04:00.0"), HasSubstr("v 4 more, 4 marked"),
                    HasSubstr("62 idle: PF, VF 1-61"), HasSubstr("# VF 62 vm-62"),
                    HasSubstr("! VF 63 vm-63")));
  for (int step = 0; step < 7; ++step) model.press(key::right);
  EXPECT_THAT(ascii_frame(model), AllOf(HasSubstr("> 0000:08:00.0"), HasSubstr("^ 4 more")));
}

TEST(Frame, AnEmptyProcessTableLeavesItsRowsToTheBars) {
  Model model = eight_cards(3);
  EXPECT_THAT(ascii_frame(model), AllOf(ContainsRegex("compute +[|]{20}"), Not(HasSubstr("pid"))));
  model.press('\t');
  EXPECT_THAT(ascii_frame(model), HasSubstr("no visible process"));
}

TEST(Frame, ABarWithoutRoomLeavesOnlyItsNumber) {
  EXPECT_THAT(ascii_frame(eight_cards(8)), ContainsRegex("compute +100%"));
}

TEST(Frame, WithoutMarksItStartsOnTheBusiestCardAndSpeaksOfIt) {
  Model model = model_of({plain_card(3, 0), plain_card(4, 1), plain_card(5, 0.5)});
  EXPECT_EQ(model.card.bus, 4);
  model.press(key::left);
  EXPECT_THAT(ascii_frame(model), HasSubstr("\n0000:04:00.0 rcs0 is full: 100%"));
}

TEST(Frame, AFilterGoesToTheCardThatHasAMatch) {
  auto third = plain_card(5, 0);
  third.processes = std::vector<ProcessSample>{{.pid = 7, .name = "ffmpeg"}};
  Model model = model_of({contended_card(3, 2), contended_card(4, 5), third});
  for (const auto& [keys, bus] :
       {std::pair{"/vm-5\n", 4}, {"\033/vm-1\n", 4}, {"\033/ffm\n", 5}, {"\033/zzz\n", 5}}) {
    for (const unsigned char pressed : std::string_view{keys}) model.press(pressed);
    EXPECT_EQ(model.card.bus, bus) << keys;
  }
}

TEST(Frame, LongOwnerNamesKeepTheirEnds) {
  auto card = contended_card(3, 2);
  card.functions[1].identity.owner->name = "tenant-desktop-production-europe-west-2-0041";
  card.functions[2].identity.owner->name = "tenant-desktop-production-europe-west-2-0042";
  EXPECT_THAT(ascii_frame(model_of({card})), AllOf(ContainsRegex("VF 1 +tenant[^ ]*~[^ ]*-0041 "),
                                                   ContainsRegex("VF 2 +tenant[^ ]*~[^ ]*-0042 ")));
  EXPECT_EQ(cut_middle("仮想マシン番号", 8), "仮…番号");
  EXPECT_EQ(cut_middle("abcde\u0301fg", 5), "ab…fg");
}

TEST(Frame, OnlyAMarkedShareStandsOut) {
  auto card = contended_card(3, 2);
  card.functions[0].entitlement_use[0] = 4.44;
  const Model model = model_of({card});
  Canvas canvas{{80, 24}, false};
  draw_frame(canvas, model);
  const auto ink_of = [&](const char* words) {
    const auto at = static_cast<int>(ascii_frame(model).rfind(words));
    return canvas.at(at % 81, at / 81).style.ink;
  };
  EXPECT_THAT(ascii_frame(model), Not(HasSubstr("444%")));
  EXPECT_EQ(ink_of("100% LIMIT"), Ink::faint);
  EXPECT_EQ(ink_of("300%"), Ink::alarm);
}

TEST(Frame, InAsciiNoSymbolHasTwoMeanings) {
  auto denied = plain_card(4, 0);
  denied.busy[0] = fail(Cause::permission, "no");
  Model model = model_of({contended_card(3, 2), denied});
  EXPECT_THAT(ascii_frame(model),
              AllOf(HasSubstr("! contended"), HasSubstr("/ denied"), HasSubstr("Left/Right card")));
  model.press('?');
  EXPECT_THAT(ascii_frame(model), ContainsRegex("Left Right +select a card"));
}

TEST(Frame, TheSummaryHasWordsWhenNoEngineIsListed) {
  EXPECT_THAT(ascii_frame(model_of({{.functions = std::vector<FunctionSample>(2)}})),
              HasSubstr("the host: its load is unknown"));
}

TEST(Frame, CountsTheMarksThatAreOutOfView) {
  auto card = contended_card(3, 63);
  for (auto& function : card.functions) function.busy[0] = 0.01;
  Model model = model_of({card});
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

TEST(Frame, TheFullestEngineIsStackedByOwnerOverTime) {
  auto alone = contended_card(3, 2);
  alone.functions[2] = {.identity = alone.functions[2].identity, .busy = {0.0, 0.0}};
  alone.functions[1].mark.reset();
  alone.busy[1] = 0.25;
  Model model;
  for (const auto& card : {alone, alone, contended_card(3, 2), contended_card(3, 2)}) {
    model.add({.interval = std::chrono::seconds{1}, .devices = {card}});
  }
  EXPECT_THAT(ascii_frame(model),
              AllOf(HasSubstr("ccs0 by owner  # vm-1 25%  % vm-2 75%"), ContainsRegex("100% +%%\n"),
                    ContainsRegex(" 0 +####\n +-75 s +now\n")));
  EXPECT_THAT(ascii_frame(model, {200, 60}),
              AllOf(HasSubstr("compute 100% --"), Not(HasSubstr("render 0 --"))));
}

TEST(Frame, HistoryIsBounded) {
  History history;
  const auto card = contended_card(3, 2);
  for (int sample = 0; sample < 400; ++sample) history.add(card);
  EXPECT_THAT(history.series([](const PastSample& past) { return past.function_peak(2); }),
              testing::AllOf(testing::SizeIs(300), testing::Each(0.75F)));
}

TEST(Frame, AFunctionLeavesTheStackWithItsLastSample) {
  auto alone = contended_card(3, 2);
  alone.functions[2].busy = {0.0, 0.0};
  History history;
  history.add(contended_card(3, 2));
  for (std::size_t sample = 1; sample < History::capacity; ++sample) history.add(alone);
  EXPECT_NEAR(static_cast<double>(history.sums_of(1)[2]), 750'000, 1);
  history.add(alone);
  EXPECT_EQ(history.sums_of(1)[2], 0);
}

}  // namespace
}  // namespace zes::top::screen
