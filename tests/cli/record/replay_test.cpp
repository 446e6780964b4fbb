// The real zes-top replay, off a terminal.

#include "cli/record/story.hpp"

namespace zes::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Replay : public RecordFixture {
 protected:
  Replay() { save(encoded(story().snapshots)); }

  // VF 1's percentage of ccs0 in each interval; -1 is unknown.
  static std::vector<long> percents(const Outcome& outcome) {
    std::vector<long> found;
    for (const auto& sample : json_lines(outcome.out)) {
      const auto where = "/devices/0/functions/1/engines/6/busy"_json_pointer;
      const bool known = sample.contains(where) && sample[where].is_number();
      found.push_back(known ? std::lround(sample[where].get<double>() * 100) : -1);
    }
    return found;
  }

  const std::vector<long> programmed{25, 25, 25, 50, -1, 50, 50, -1, -1, 50};
};

TEST_F(Replay, GivesAllThatWasShownLiveThroughChangesOfVfs) {
  const auto outcome = top({"replay", "--json", file});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(percents(outcome), programmed);
  EXPECT_EQ(nlohmann::json::diff(story().live, json_lines(outcome.out)).dump(), "[]");
}

TEST_F(Replay, StartsWhereAskedInAFileOrAPipe) {
  const std::vector<long> rest{programmed.begin() + 3, programmed.end()};
  EXPECT_EQ(percents(top({"replay", "--json", "--from", "0:03", file})), rest);
  EXPECT_EQ(percents(shell("cat " + file + " | \"$0\" replay --json --from 3 -")), rest);
  EXPECT_EQ(top({"replay", "--from", "10", file}).status, 1);
}

TEST_F(Replay, PassesOverDamageWithOneWarning) {
  const auto text = read_file(file);
  save("junk\n" + text.substr(0, text.size() - 100));
  const auto outcome = top({"replay", "--json", file});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(percents(outcome), std::vector(programmed.begin(), programmed.end() - 1));
  EXPECT_THAT(outcome.err, testing::MatchesRegex("[^\n]*2 cut or damaged lines[^\n]*\n"));
}

TEST_F(Replay, ComparesNoTotalsThatDoNotBelongTogether) {
  auto edited = story().snapshots;
  edited.resize(4);
  edited[1].cards[0].totals->function_busy_us->back()[1] = 10'000'000;  // so that the next falls
  edited[3].cards[0].generation = 1;
  save(encoded(edited));
  EXPECT_EQ(percents(top({"replay", "--json", file})), (std::vector<long>{100, -1, -1}));
}

TEST_F(Replay, RepeatsTheSharesOfARelayThatStoodStill) {
  auto relayed = story().snapshots;
  relayed.resize(5);
  relayed[2].cards = relayed[3].cards = relayed[1].cards;
  for (auto& snapshot : relayed) snapshot.backend = "relay";
  save(encoded(relayed));
  EXPECT_EQ(percents(top({"replay", "--json", file})), (std::vector<long>{25, 25, 25, 33}));
}

TEST_F(Replay, KeepsAFilesTextFromSteeringTheTerminal) {
  auto hostile = story().snapshots;
  for (auto& snapshot : hostile) {
    auto& card = snapshot.cards[0];
    snapshot.backend = card.info.name = card.info.driver = card.source = "\033[2J";
    if (card.functions) (*card.functions)[1].owner = Owner{"\033[2J", "\033[2J"};
    if (!card.totals) card.totals = fail(Cause::lost, "\033[2J", "\033[2J");
  }
  save(encoded(hostile));
  for (const char* command : {"replay", "report"}) {
    EXPECT_THAT(top({command, file}).out, testing::AllOf(HasSubstr("[2J"), Not(HasSubstr("\033"))));
  }
}

TEST_F(Replay, NamesWhatIsWrong) {
  const std::vector<std::tuple<std::vector<std::string>, int, std::string>> cases{
      {{"record"}, 2, "FILE"},
      {{"replay", dir.path() / "absent"}, 2, "No such file"},
      {{"report", dir.write("text", "hello\n")}, 2, "not a recording"},
      {{"report", dir.write("short", encoded({story().snapshots[0]}))}, 1, "first interval"},
      {{"replay", "-d", "04:00.0", file}, 1, "no GPU or VF at 0000:04:00.0"},
      {{"replay", "--from", "1:60", file}, 2, "--from"},
      {{"replay", "--speed", "nan", file}, 2, "not a number"},
      {{"replay", "--speed", "2", file}, 2, "full screen"},
      {{"--demo", "report", file}, 2, "--demo"}};
  for (const auto& [arguments, status, text] : cases) {
    const auto outcome = top(arguments);
    EXPECT_EQ(outcome.status, status) << text;
    EXPECT_THAT(outcome.err, HasSubstr(text));
  }
}

}  // namespace
}  // namespace zes::test
