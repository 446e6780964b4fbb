#include <cstdlib>
#include <ctime>

#include <gmock/gmock.h>

#include "zes-top/billing/periods.hpp"

namespace zes::top {
namespace {

using namespace std::chrono;

// Central Europe, which needs no tzdata. In 2026 its clocks change on 29 March and 25 October.
class Times : public testing::Test {
 protected:
  Times() {
    ::setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
    ::tzset();
  }

  const WallTime now = sys_days{2026y / 3 / 30} + 10h;
};

TEST_F(Times, AreReadAsPeopleTypeThem) {
  const WallTime march = sys_days{2026y / 3 / 1};
  const std::vector<std::pair<const char*, WallTime>> cases{
      {"03:10", now - 8h - 50min},
      {"13:10", now - 22h - 50min},
      {"2026-03-01 03:10", march + 2h + 10min},
      {" 2026/3/1  3:10:05 ", march + 2h + 10min + 5s},
      {"2026-03", march - 1h},
      {"Yesterday", sys_days{2026y / 3 / 29} - 1h},
      {"yesterday 12:00", now - 24h},
      {"-2h", now - 2h},
      {"1h 30min ago", now - 90min},
      {"2026-03-01t03:10:00.25z", march + 3h + 10min + 250ms},
      {"2026-03-01T03:10:00-05:30", march + 8h + 40min},
      {"2026-10-25 02:30 +01:00", sys_days{2026y / 10 / 25} + 90min}};
  for (const auto& [text, expected] : cases)
    EXPECT_EQ(parse_time(text, now, now), expected) << text;
}

TEST_F(Times, ThatAreWrongOrAmbiguousGetTheCause) {
  for (const auto& [text, cause] : {std::pair{"2026-10-25 02:30", "went back"},
                                    {"2026-03-29 02:30", "went forward"},
                                    {"01/03/2026", "ambiguous"},
                                    {"2026-02-30", "no time"},
                                    {"25:00", "no time"},
                                    {"", "no time"}}) {
    const auto time = parse_time(text, now, now);
    ASSERT_FALSE(time) << text;
    EXPECT_THAT(time.error().reason, testing::HasSubstr(cause));
  }
}

TEST_F(Times, DaysAndMonthsFollowSummerTime) {
  const auto day = period_of(now - 24h, Split::day);
  EXPECT_EQ(day.until - day.since, 23h);
  const auto month = period_of(now, Split::month);
  EXPECT_EQ(month.until - month.since, 31 * 24h - 1h);
}

}  // namespace
}  // namespace zes::top
