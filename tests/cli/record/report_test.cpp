// The real zes-top report.

#include "cli/record/story.hpp"

namespace zes::test {
namespace {

using namespace std::chrono_literals;
using testing::ContainsRegex;
using testing::HasSubstr;

class Report : public RecordFixture {
 protected:
  void sum_up(const std::vector<Snapshot>& snapshots) {
    save(encoded(snapshots));
    const auto outcome = top({"report", "--json", file});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    card = nlohmann::json::parse(outcome.out).at("devices").at(0);
  }

  // `who` is an owner's name or a kind of row.
  nlohmann::json use(const std::string& who, const std::string& engine_class) const {
    for (const auto& row : card.at("rows")) {
      if ((row.contains("owner") ? row["owner"]["name"] : row["row"]) != who) continue;
      for (const auto& found : row["classes"]) {
        if (found["class"] == engine_class) return found;
      }
    }
    return {};
  }

  void expect_use(const std::string& who, const std::string& engine_class, double engine_s,
                  double mean, double peak) const {
    const auto found = use(who, engine_class);
    SCOPED_TRACE(who + ' ' + found.dump());
    EXPECT_NEAR(found.at("engine_s"), engine_s, 1e-4);
    EXPECT_NEAR(found.at("mean"), mean, 1e-4);
    EXPECT_NEAR(found.at("peak"), peak, 1e-4);
  }

  static std::vector<Snapshot> first_seconds(int seconds) {
    return {story().snapshots.begin(), story().snapshots.begin() + seconds + 1};
  }

  nlohmann::json card;
};

TEST_F(Report, GivesTheProgrammedLoadOverTheMeasuredTime) {
  sum_up(story().snapshots);
  EXPECT_NEAR(card["measured_s"], 7, 1e-4);
  EXPECT_NEAR(card["unknown_s"], 3, 1e-4);
  expect_use(formula_vm, "compute", 3 * 0.25 + 4 * 0.5, 2.75 / 7, 0.5);
  expect_use(formula_vm, "video", 0, 0, 0);
  expect_use("transcode", "video", 7 * 0.4, 0.2, 0.2);
  expect_use("pf", "render", 7 * 0.1, 0.1, 0.1);
  expect_use("unowned", "copy", 3 * 0.3, 0.9 / 7, 0.3);
  expect_use("unowned", "compute", 0, 0, 0);
  expect_use("total", "compute", 2.75, 2.75 / 7, 0.5);
}

TEST_F(Report, WritesATableAndACsvInWhichNamesStayText) {
  save(encoded(story().snapshots));
  const auto table = top({"report", file}).out;
  EXPECT_THAT(table, HasSubstr("measured for 7.0 s, unknown for 3.0 s"));
  EXPECT_THAT(table, ContainsRegex("transcode \\(vm\\) +video +2.800 +20.0 +20.0\n"));
  EXPECT_THAT(top({"report", "--csv", file}).out,
              HasSubstr(R"(,7.000000,3.000000,owner,vm,"'=SUM(A1),""x""",compute,2.750000,)"));
}

TEST_F(Report, BillsTheOwnerAtTheStartOfAnInterval) {
  auto snapshots = first_seconds(4);
  for (int second = 0; auto& snapshot : snapshots) {
    if (second >= 1 && second <= 3) (*snapshot.cards[0].functions)[1].owner = Owner{"vm", "next"};
    ++second;
  }
  sum_up(snapshots);
  expect_use(formula_vm, "compute", 0.25, 0.25 / 4, 0.25);
  expect_use("next", "compute", 2 * 0.25 + 0.5, 1.0 / 4, 0.5);
}

TEST_F(Report, KeepsAnOwnerWhomTheExporterWouldHaveForgotten) {
  auto snapshots = first_seconds(1);
  auto idle = snapshots.back();
  (*idle.cards[0].functions)[1].owner = std::nullopt;
  for (int minute = 1; minute <= 20; ++minute) {
    idle.elapsed = minute * 1min;
    snapshots.push_back(idle);
  }
  snapshots.push_back(story().snapshots[1]);
  snapshots.push_back(story().snapshots[2]);
  (snapshots.end() - 2)->elapsed = 21min;
  snapshots.back().elapsed = 22min;
  sum_up(snapshots);
  expect_use(formula_vm, "compute", 2 * 0.25, 0.25, 0.25);
}

TEST_F(Report, CountsTheTimeBetweenTwoRecordingsAsUnknown) {
  auto snapshots = first_seconds(2);
  for (auto later : first_seconds(2)) {
    later.stream = "another";
    later.time += 62s;
    snapshots.push_back(later);
  }
  sum_up(snapshots);
  EXPECT_NEAR(card["unknown_s"], 60, 1e-4);
  expect_use(formula_vm, "compute", 4 * 0.25, 0.25, 0.25);
}

TEST_F(Report, ShowsOwnersAsUnknownWhereFunctionsCannotBeToldApart) {
  auto snapshots = first_seconds(2);
  for (auto& snapshot : snapshots) {
    snapshot.cards[0].totals->function_busy_us = fail(Cause::unsupported, "no per-VF counters");
  }
  sum_up(snapshots);
  EXPECT_EQ(use("transcode", "video").dump(),
            R"({"class":"video","engine_s":null,"mean":null,"peak":null})");
  expect_use("unowned", "video", 2 * 0.4, 0.2, 0.2);
  EXPECT_THAT(top({"report", file}).out,
              ContainsRegex("transcode \\(vm\\) +all( +n/a){3}\n.*no per-VF counters"));
}

}  // namespace
}  // namespace zes::test
