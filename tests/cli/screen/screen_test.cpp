// The real zes-top in tmux.
#include <algorithm>
#include <chrono>
#include <csignal>
#include <thread>

#include "cli/top_fixture.hpp"

namespace zes::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using Expected = testing::Matcher<std::string>;

// Four equal quanta: each function is entitled to a quarter, and waits long.
constexpr auto contended_scenario = R"(
[[device]]
name = "Test Card"
vfs = 3
function = [
  { function = 0, quantum_ms = 50 },
  { function = 1, owner = "build-7", quantum_ms = 50, vram_quota_mib = 2048 },
  { function = 2, owner = "llm-serve", quantum_ms = 50 },
  { function = 3, owner = "仮想\u001b[2J", quantum_ms = 50 }]
load = [
  { function = 0, engine = "vcs0", percent = 40 },
  { function = 1, engine = "ccs0", percent = 25 },
  { function = 2, engine = "ccs0", percent = 75 }]
process = [{ pid = 4242, name = "ffmpeg", memory_mib = 118, load_percent = { vcs0 = 100 } }]
sensors = { clock_mhz = 2000, throttle = ["thermal"], temperature_c = 71, memory_mib = 8192, memory_used_mib = 512 }
)";

constexpr auto answer = "build-7 waits up to 50 ms for ccs0, behind llm-serve";

class Screen : public TopFixture {
 protected:
  Screen() {
    use_scenario(contended_scenario);
    environment["LC_ALL"] = "C.UTF-8";
    environment["NO_COLOR"] = std::nullopt;
  }

  ~Screen() override { tmux({"kill-server"}); }

  std::string tmux(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {"tmux", "-S", dir.path() / "socket", "-f", "/dev/null"});
    return run(arguments, environment).out;
  }

  // Under a shell with job control, which reports how zes-top ended and in what state it left the
  // terminal. After a stop, Enter brings it back. dash leaves the modes alone, unlike bash.
  void start(const std::string& settings = "", const std::string& options = "-s 250") {
    const auto script = R"sh(set -m; ulimit -c 0; cd "$1"; modes=$(stty -g); trap : INT
      report() { [ "$(stty -g)" = "$modes" ] && echo "status $1, modes restored"; read -r line; }
      sh -c 'echo $$ >pid; exec env "$@"' sh )sh" +
                        settings + " \"$0\" " + options + "; report $?; fg; report $?";
    tmux({"new-session", "-d", "-x", "80", "-y", "24", "dash", "-c", script, program, dir.path()});
  }

  void press(std::vector<std::string> keys) const {
    keys.insert(keys.begin(), "send-keys");
    tmux(keys);
  }

  void send(int signal) const { ::kill(std::stoi(read_file(dir.path() / "pid")), signal); }

  std::string capture() const { return tmux({"capture-pane", "-p"}); }

  testing::AssertionResult shows(const Expected& expected) const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{20};
    while (!expected.Matches(capture())) {
      if (std::chrono::steady_clock::now() > deadline) {
        return testing::AssertionFailure() << "the screen is:\n" << capture();
      }
      std::this_thread::sleep_for(std::chrono::milliseconds{30});
    }
    return testing::AssertionSuccess();
  }

  void expect_restored(int status) const {
    EXPECT_TRUE(shows(HasSubstr("status " + std::to_string(status) + ", modes restored")));
    EXPECT_EQ(tmux({"display", "-p", "#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}"}),
              "0 1 0\n");
  }
};

TEST_F(Screen, GivesTheAnswerWithoutWaitingForAnInterval) {
  start("", "-s 3600000");
  EXPECT_TRUE(shows(
      AllOf(HasSubstr(answer), HasSubstr("SIMULATED (mock data)"),
            ContainsRegex("Test Card +0000:03:00.0 +xe"),
            ContainsRegex("2000 MHz.*512M/8.0G.*71°C +throttled: thermal"),
            ContainsRegex("▼ VF 1 +build-7( +0){4} +25% +50ms +100% +50ms"),
            ContainsRegex("▲ VF 2 +llm-serve( +0){4} +75% +50ms +300%"), HasSubstr("仮想\uFFFD[2J"),
            ContainsRegex("4242 ffmpeg +root +0 +0 +20% +0 +0 +118M"), HasSubstr("q quit"))));
  EXPECT_THAT(tmux({"capture-pane", "-p", "-e"}), HasSubstr("\033[31m"));
}

TEST_F(Screen, ReplaySeeksPausesAndHoldsAtTheEnd) {
  use_scenario(R"([[device]]
    vfs = 1
    load = [{ function = 1, engine = "ccs0", percent = 25 }])");
  // The times are rewritten to 10 minutes a line from 2026-01-01, so that only keys move it.
  const std::string stretch = R"sh("$0" record -n 20 -s 5 - | awk '{
      sub(/"time_us":[0-9]+/, "\"time_us\":" 1767225600 + (NR - 1) * 600 "000000")
      sub(/"interval_ms":5/, "\"interval_ms\":600000"); print }' >)sh";
  ASSERT_EQ(shell(stretch + (dir.path() / "night").string()).status, 0);
  start("TZ=UTC", "replay --from 30:00 night");
  ASSERT_TRUE(shows(AllOf(HasSubstr("REPLAY x1 "),
                          ContainsRegex("2026-01-01 00:30:00 .* 0:30:00 of 3:20:00"),
                          ContainsRegex("VF 1 .* 25%"))));
  for (const auto& [key, position] : {std::pair{"]", "2:10:00"},
                                      {",", "2:00:00"},
                                      {"{", "1:40:00"},
                                      {".", "1:50:00"},
                                      {"[", "0:10:00"},
                                      {"9", "3:00:00"}}) {
    press({key});
    ASSERT_TRUE(shows(HasSubstr(std::string{position} + " of"))) << key;
  }
  ASSERT_TRUE(shows(HasSubstr("PAUSED")));
  press({"++++++++++p"});
  ASSERT_TRUE(shows(AllOf(HasSubstr("REPLAY x1024"), HasSubstr("END"), HasSubstr("3:20:00 of"))));
  press({"?"});
  ASSERT_TRUE(shows(HasSubstr("double or halve the speed")));
  press({"qq"});
  expect_restored(0);
}

TEST_F(Screen, WaitsForARelay) {
  start("", "--backend relay:absent.jsonl");
  EXPECT_TRUE(shows(ContainsRegex("Waiting: .*absent.jsonl")));
}

TEST_F(Screen, KeysSelectSortFilterAndSwitch) {
  start();
  ASSERT_TRUE(shows(HasSubstr("build-7 uses 25% of ccs0, and can wait 50 ms")));
  press({"Down"});
  ASSERT_TRUE(shows(HasSubstr("llm-serve uses 75% of ccs0")));
  press({"s"});
  ASSERT_TRUE(shows(ContainsRegex("sort: load.*VF 2 .*PF .*VF 1 .*VF 3 ")));
  press({"e"});
  ASSERT_TRUE(shows(AllOf(ContainsRegex("rcs0 +bcs0 +vcs0"), ContainsRegex("host +0 +0 +40% +0"))));
  press({"/", "BUILDq", "BSpace", "Enter"});
  ASSERT_TRUE(shows(AllOf(HasSubstr("VF 1 "), Not(HasSubstr("VF 3 ")), Not(HasSubstr("ffmpeg")))));
  press({"Escape"});
  ASSERT_TRUE(shows(HasSubstr("ffmpeg")));
  press({"+", "+"});
  ASSERT_TRUE(shows(HasSubstr("every 1 s")));
  press({"p"});
  ASSERT_TRUE(shows(HasSubstr("PAUSED")));
  press({"?"});
  ASSERT_TRUE(shows(HasSubstr("Columns and marks")));
  press({"x", "q"});
  expect_restored(0);
}

TEST_F(Screen, FollowsAResize) {
  start();
  ASSERT_TRUE(shows(HasSubstr(answer)));
  tmux({"resize-window", "-x", "10", "-y", "3"});
  ASSERT_TRUE(shows(ContainsRegex("zes-top.*\nq quit\n$")));
  tmux({"resize-window", "-x", "200", "-y", "60"});
  EXPECT_TRUE(shows(AllOf(HasSubstr(answer), ContainsRegex("owner[^\n]*process"))));
}

TEST_F(Screen, NeedsNeitherColourNorUtf8) {
  start("NO_COLOR=1 LC_ALL=C");
  ASSERT_TRUE(shows(AllOf(HasSubstr(answer), HasSubstr("W VF 1"), HasSubstr("! VF 2"))));
  const auto text = tmux({"capture-pane", "-p", "-e"});
  EXPECT_TRUE(std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) << text;
  EXPECT_THAT(text, Not(ContainsRegex("[[;]3[0-8][m;]")));
}

TEST_F(Screen, EachStateLooksDifferentN9) {
  use_scenario(
      R"(device = [{}, { fault = [{ kind = "asleep" }] }, { fault = [{ kind = "denied" }] },
    { fault = [{ kind = "no-counters" }] }])");
  start();
  ASSERT_TRUE(shows(ContainsRegex(
      "Idle: .*○ idle +0 +0 .*z asleep +0 +zz .*⊘ denied +0 +deny.*- unsupported +0 +n/a")));
  press({"Right"});
  ASSERT_TRUE(shows(HasSubstr("Asleep: ")));
  press({"Right"});
  ASSERT_TRUE(shows(ContainsRegex("Denied: .*\nreason +[^ ].*\nremedy +[^ ]")));
  press({"Right"});
  EXPECT_TRUE(shows(ContainsRegex("Unsupported: .*\nreason +[^ ]")));
}

TEST_F(Screen, ACardThatGoesIsShownAsLost) {
  // It comes and goes, so that zes-top meets it however late it starts.
  std::string faults;
  for (int second = 1; second < 40; second += 2) {
    faults += "{ kind = 'lost', at_s = " + std::to_string(second) +
              ", until_s = " + std::to_string(second + 1) + " },";
  }
  use_scenario("device = [{ fault = [" + faults + "] }, {}]");
  start();
  EXPECT_TRUE(shows(ContainsRegex("0000:03:00.0[^\n]*✕ lost[^\n]* lost")));
}

TEST_F(Screen, ThePlainTableStaysForACountAFlagOrADumbTerminal) {
  for (const auto& [settings, options] : {std::pair{"", "-s 50 -n 1"},
                                          {"", "-s 50 --table"},
                                          {"TERM=dumb", "-s 50"},
                                          {"TERM=no-such-terminal", "-s 50"}}) {
    start(settings, options);
    EXPECT_TRUE(shows(HasSubstr("% busy over"))) << settings << options;
    tmux({"set", "-s", "exit-empty", "off", ";", "kill-session"});
  }
}

TEST_F(Screen, GivesTheTerminalBackWhileSuspended) {
  start();
  ASSERT_TRUE(shows(HasSubstr(answer)));
  press({"C-z"});
  expect_restored(128 + SIGTSTP);
  press({"Enter"});
  ASSERT_TRUE(shows(HasSubstr(answer)));
  press({"Down"});
  ASSERT_TRUE(shows(HasSubstr("llm-serve uses")));
  press({"q"});
  expect_restored(0);
}

class ScreenSignal : public Screen, public testing::WithParamInterface<int> {};

TEST_P(ScreenSignal, RestoresTheTerminal) {
  const int signal = GetParam();
  // A sanitizer would report the crash, and exit in its own way.
  start("ASAN_OPTIONS=handle_segv=0 TSAN_OPTIONS=handle_segv=0");
  ASSERT_TRUE(shows(HasSubstr("q quit")));
  send(signal);
  expect_restored(signal == SIGINT || signal == SIGTERM || signal == SIGHUP ? 0 : 128 + signal);
}

INSTANTIATE_TEST_SUITE_P(Any, ScreenSignal,
                         testing::Values(SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGSEGV, SIGABRT,
                                         SIGUSR1));

}  // namespace
}  // namespace zes::test
