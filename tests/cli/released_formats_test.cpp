// Scripts that were written against a release keep working. The files in data/0.1.0 are a recording
// by that release, and what it wrote for that recording. They never change.

#include <fstream>
#include <sstream>

#include <nlohmann/json.hpp>

#include "cli/top_fixture.hpp"

namespace zes::test {
namespace {

class ReleasedFormats : public TopFixture {
 protected:
  // Calls `check` with each line of the release's file, and the same line of today's output.
  void compare_lines(const std::string& file, const std::vector<std::string>& arguments,
                     void check(const std::string& released, const std::string& today)) const {
    const auto outcome = top(arguments);
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    std::ifstream released_lines{folder + file};
    std::istringstream today_lines{outcome.out};
    for (std::string released, today; std::getline(today_lines, today);) {
      ASSERT_TRUE(std::getline(released_lines, released)) << "a new line: " << today;
      // A correction: in this recording nobody waits long for the function that takes more.
      if (const auto at = released.find("over-share"); at != std::string::npos) {
        released.replace(at, std::string_view{"over-share"}.size(), "at-limit");
      }
      check(released, today);
    }
    EXPECT_TRUE(released_lines.is_open() && released_lines.peek() == EOF) << "lines are missing";
  }

  // New keys are allowed.
  static void keeps_every_key(const std::string& released, const std::string& today) {
    const auto then = nlohmann::json::parse(released).flatten();
    const auto now = nlohmann::json::parse(today).flatten();
    for (const auto& [path, value] : then.items()) {
      if (!now.contains(path)) {
        ADD_FAILURE() << path << " is gone";
      } else if (value.is_number_float()) {
        EXPECT_NEAR(now[path].get<double>(), value.get<double>(), 1e-9) << path;
      } else {
        EXPECT_EQ(now[path].dump(), value.dump()) << path;
      }
    }
  }

  // New columns are allowed at the end.
  static void keeps_every_column(const std::string& released, const std::string& today) {
    const auto cells = released.substr(0, released.find('\r'));
    EXPECT_THAT(today, testing::AnyOf(cells + "\r", testing::StartsWith(cells + ",")));
  }

  const std::string folder = CLI_DATA_DIR "/0.1.0/";
  const std::string recording = folder + "recording.jsonl";
};

TEST_F(ReleasedFormats, SamplesKeepEveryKeyAndColumn) {
  compare_lines("replay.json", {"replay", "--json", recording}, keeps_every_key);
  compare_lines("replay.csv", {"replay", "--csv", recording}, keeps_every_column);
}

TEST_F(ReleasedFormats, ReportsKeepEveryKeyAndColumn) {
  compare_lines("report.json", {"report", "--json", recording}, keeps_every_key);
  compare_lines("report.csv", {"report", "--csv", recording}, keeps_every_column);
}

TEST_F(ReleasedFormats, TheListKeepsEveryKey) {
  compare_lines("list.json", {"list", "--json", "--backend", "replay:" + recording},
                keeps_every_key);
}

}  // namespace
}  // namespace zes::test
