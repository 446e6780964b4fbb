// A moment of a card is billed once, whatever the input repeats, and spans add up.

#include "cli/history/night.hpp"

namespace zes::test {
namespace {

using testing::HasSubstr;
using Bill = NightFixture;

TEST_F(Bill, RepeatsOverlapsAndOrderChangeNothing) {
  dir.write("all", night.lines(0, 20));
  dir.write("early", night.lines(0, 7));
  dir.write("middle", night.lines(5, 12));
  dir.write("late", night.lines(13, 20));
  for (const char* input : {"all", "all all", "late early middle", "<(cat late middle all early)",
                            "<(cat early late middle)", "<(tac all)", "<(sed -n 1~4p all) middle",
                            "<(gzip <early) <(xz <middle) <(zstd <late)"}) {
    EXPECT_EQ(bills(input), web(600)) << input;
  }
  EXPECT_THAT(here("top report early late").err, HasSubstr("360 s in the middle"));
}

TEST_F(Bill, TwoRecordersOfOneCardCountOnceAndTwoHostsTwice) {
  dir.write("one", night.lines(0, 20));
  dir.write("two", Night{.stream = "b", .start_s = night.start_s + 630}.lines(0, 20));
  EXPECT_EQ(bills("two one"), web(0.5 * (630 + 1200)));
  dir.write("x", Night{.host = "x"}.lines(0, 20));
  dir.write("y", Night{.host = "y", .percent = 10}.lines(0, 20));
  EXPECT_EQ(bills("x y x"), (Bills{{"x web", 600}, {"y web", 120}}));
}

TEST_F(Bill, HolesAreBilledOnceInFilesAndInAHistory) {
  night.host = "x";
  const auto blind = [](const Night& stream, std::int64_t from, std::int64_t to) {
    auto text = stream.lines(0, from - 1);
    for (auto minute = from; minute <= to; ++minute) {
      auto snapshot = stream.at(minute);
      snapshot.cards[0].totals = fail(Cause::permission, "denied");
      text += encode(snapshot);
    }
    return text + stream.lines(to + 1, 200);
  };
  const auto second = Night{.stream = "b", .host = "x"}.lines(0, 200);
  for (const auto& text :
       {blind(night, 55, 130), blind(night, 20, 40) + second, blind(night, 20, 200) + second,
        night.lines(0, 50) + night.lines(70, 200),
        night.lines(0, 20) + night.lines(40, 200) + night.lines(21, 39)}) {
    dir.write("input", text);
    ASSERT_EQ(here("rm -rf h; top import --history h input").status, 0);
    for (const std::string input : {" input", " h"}) {
      const auto total =
          "top report --json" + input + " | jq '.devices[0].rows[-1].classes[0].engine_s'";
      EXPECT_EQ(std::stod(here(total).out), 6000) << input;
      EXPECT_THAT(here("top report --csv" + input).out, HasSubstr(",3.333333,6.666667\r\n"));
    }
  }
}

TEST_F(Bill, OverlapsThatMayBeTwoHostsAreRefusedWithTheRemedy) {
  dir.write("one", night.lines(0, 20));
  for (const auto& other :
       {Night{.stream = "b", .owner = "db"}, Night{.stream = "b", .percent = 30},
        Night{.stream = "b", .host = "x"}, Night{.percent = 30}}) {
    dir.write("other", other.lines(0, 20));
    const auto outcome = here("top report one other");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("--host NAME"));
  }
  EXPECT_EQ(here("top import --history h one other").status,
            0);  // it takes a stream's id at its word
  dir.write("other", Night{.stream = "b", .owner = "db"}.lines(0, 20));
  EXPECT_EQ(here("top import --history h other").status, 2);
  EXPECT_EQ(bills("h"), web(600));
}

TEST_F(Bill, SpansAddUpInAFileAndInAHistory) {
  dir.write("two-days", night.lines(0, 48L * 60));
  ASSERT_EQ(here("top import --history h two-days").status, 0);
  for (const std::string input : {" two-days", " h"}) {
    EXPECT_EQ(bills("--since '2026-03-01 03:10' --until '2026-03-01 03:15'" + input), web(150));
    EXPECT_EQ(bills("--until 2026-03-02T04:20:10+01:00" + input), web(30 * (24 * 60 + 20)));
    EXPECT_EQ(bills("--since 2026-03-02T04:20:10+01:00" + input), web(30 * (24 * 60 - 20)));
    EXPECT_EQ(bills("--by day" + input), (Bills{{"2026-03-01 web", 21 * 1800},
                                                {"2026-03-02 web", 24 * 1800},
                                                {"2026-03-03 web", 3 * 1800}}));
    EXPECT_EQ(bills("--since 02:00 --until 02:30" + input), web(900));
    EXPECT_THAT(here("top report --csv" + input).out, HasSubstr(",48.000000,96.000000\r\n"));
  }
}

TEST_F(Bill, AStepOfTheClockLosesAndDoublesNothing) {
  for (const std::int64_t step_s : {-3600, -300, 7200}) {
    dir.write("stepped",
              night.lines(0, 10) + Night{.start_s = night.start_s + step_s}.lines(11, 30));
    ASSERT_EQ(here("rm -rf h; top import --history h stepped").status, 0);
    for (const std::string input : {" stepped", " h"}) {
      EXPECT_EQ(bills(input), web(900));
      EXPECT_EQ(bills("--until '2026-03-01 03:08'" + input)["web"] +
                    bills("--since '2026-03-01 03:08'" + input)["web"],
                900);
      EXPECT_EQ(here("top replay --json" + input + " | jq -s 'map(.interval_s) | add'").out,
                "1800\n");
    }
  }
  dir.write("stepped", night.lines(0, 10) + Night{.start_s = night.start_s - 3600}.lines(11, 30));
  EXPECT_THAT(here("top replay --json -n 1 --from 300 stepped").out, HasSubstr("T03:06:00"));
}

TEST_F(Bill, ReplayStartsAtAClockTimeAndSaysHowItReadAnOffset) {
  dir.write("night", night.lines(0, 200));
  ASSERT_EQ(here("top import --history h night; zstd -q night").status, 0);
  for (const std::string input : {" night", " night.zst", " h"}) {
    EXPECT_EQ(
        here("top replay --json --since 05:00 --until 05:02" + input + " | jq -r '.time[11:16]'")
            .out,
        "05:01\n05:02\n");
    EXPECT_THAT(here("top replay --json -n 1 --from 2:00:00" + input).out, HasSubstr("T05:01:00"));
  }
  EXPECT_THAT(here("top replay -n 1 --from 03:10 night").err, HasSubstr("3 min 10 s into"));
}

TEST_F(Bill, WhatInflatesWithoutEndIsRefused) {
  dir.write("night", night.lines(0, 1));
  for (const std::string endless : {"cat /dev/zero", "cat night /dev/zero", "yes ''"}) {
    const auto outcome = here("top report <(" + endless + " | zstd)");
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("not a recording"));
  }
  EXPECT_THAT(here("zstd -q night; top -n 1 --backend replay:night.zst").err,
              HasSubstr("only plain files"));
  std::string many = "[";
  for (int value = 0; value < 2'000'000; ++value) many += "0,";
  EXPECT_THAT(decode(many + "0]").error().reason, HasSubstr("more than 524288 values"));
}

}  // namespace
}  // namespace zes::test
