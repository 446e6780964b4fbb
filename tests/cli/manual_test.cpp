// The man page and the completion are written by hand, so they are held to --help.

#include <set>
#include <sstream>

#include "cli/top_fixture.hpp"

namespace zes::test {
namespace {

class Manual : public TopFixture {
 protected:
  using Words = std::set<std::string>;

  static Words lines_of(const Outcome& outcome) {
    EXPECT_EQ(outcome.err, "");
    std::istringstream text{outcome.out};
    Words words;
    for (std::string word; std::getline(text, word);) words.insert(word);
    return words;
  }

  // The long options and subcommands that the help of `command` lists.
  Words offered_by_help(const std::string& command) const {
    return lines_of(
        shell("\"$0\" " + command +
              R"( --help | sed -nE '/^Examples/q; s/^  (-.,)?((--)?[a-z][a-z_-]+).*/\2/p')"));
  }

  Words completions(const std::string& line) const {
    return lines_of(shell(". '" SOURCE_DIR "/tools/zes-top/completion.bash'; COMP_LINE='" + line +
                          R"('; COMP_POINT=${#COMP_LINE}; COMP_WORDBREAKS=' :'; _zes_top
                             for word in "${COMPREPLY[@]}"; do printf '%s\n' "$word"; done)"));
  }

  const std::vector<std::string> commands{"",       "list",   "serve",  "record", "replay",
                                          "report", "import", "advise", "doctor", "exec"};
};

TEST_F(Manual, ManPageNamesEveryOptionAndCommand) {
  auto page = read_file(SOURCE_DIR "/docs/zes-top.1");
  std::erase(page, '\\');
  for (const auto& command : commands) {
    const auto words = offered_by_help(command);
    EXPECT_THAT(words, testing::Contains("--help"));
    for (const auto& word : words) EXPECT_NE(page.find(word), std::string::npos) << word;
  }
}

TEST_F(Manual, CompletionOffersWhatHelpLists) {
  for (const auto& command : commands) {
    auto offered = completions("zes-top " + command + " ");
    offered.merge(completions("zes-top " + command + " -"));
    offered.erase("--");
    EXPECT_EQ(offered, offered_by_help(command)) << command;
  }
}

TEST_F(Manual, CompletionKnowsValuesWithColons) {
  dir.write("root/sys/devices/0000:03:00.0/vendor", "");
  dir.symlink("root/sys/class/drm/card1/device", "../../../devices/0000:03:00.0");
  dir.symlink("root/sys/class/drm/card1-DP-1/device", "../card1");
  EXPECT_EQ(completions("zes-top -d "), (Words{"0000:03:00.0", "card1"}));
  EXPECT_EQ(completions("zes-top -d 0000:0"), Words{"03:00.0"});
  EXPECT_EQ(completions("zes-top list --backend mock:t"), (Words{"transcode-farm", "two-tile"}));
  EXPECT_EQ(completions("zes-top --owners "), Words{});
}

}  // namespace
}  // namespace zes::test
