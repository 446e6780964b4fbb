// Waits as a user meets them: in the table, in JSON, in `advise` and in the doctor.

#include <algorithm>

#include <nlohmann/json.hpp>

#include "cli/top_fixture.hpp"

namespace zes::test {
namespace {

class Stutter : public TopFixture {
 protected:
  void use_quanta(const std::string& hog, const std::string& driver = "xe") {
    use_scenario("[[device]]\ndriver = '" + driver + R"('
vfs = 2
function = [{ function = 1, owner = "bake", )" +
                 hog + R"( },
            { function = 2, owner = "desk", quantum_ms = 16, vram_quota_mib = 2048 }]
load = [{ function = 1, engine = "rcs0", percent = 92 },
        { function = 2, engine = "rcs0", percent = 8 }]
sensors = { temperature_c = 61 })");
    ASSERT_EQ(top({"record", "--force", "-n", "1", "-s", "50", file}).status, 0);
  }

  nlohmann::json card_of(std::vector<std::string> arguments) const {
    return nlohmann::json::parse(top(std::move(arguments)).out)["devices"][0];
  }

  std::string file = dir.path() / "recording";
};

TEST_F(Stutter, TheTableAndJsonNameTheVictim) {
  using testing::HasSubstr;
  use_quanta("quantum_ms = 100, preempt_timeout_us = 5000");
  EXPECT_THAT(top({"-n", "1", "-s", "50"}).out,
              testing::AllOf(HasSubstr("\ndesk waits up to 105 ms for rcs0, behind bake\n"),
                             HasSubstr("\nwaiting: desk (VF 2) on rcs0"), HasSubstr("temp 61°C")));
  EXPECT_THAT(top({"list"}).out, HasSubstr("desk (vm)  quantum 16 ms  quota 2.0G\n"));
  const auto functions = card_of({"replay", "--json", file})["functions"];
  EXPECT_EQ(functions[2]["engines"][0]["wait_ms"], 105);
  EXPECT_EQ(functions[2]["mark"]["kind"], "waiting");
  EXPECT_EQ(functions[1]["mark"], nullptr);
  EXPECT_EQ(functions[0]["engines"][0]["wait_ms"], nullptr);  // its quantum is unknown
  EXPECT_NE(
      card_of({"replay", "--json", "--max-wait", "105", file})["functions"][2]["mark"]["kind"],
      "waiting");
}

TEST_F(Stutter, AdviceHasTheCommandsOfEachDriver) {
  using testing::HasSubstr;
  environment["SUDO_UID"] = "1000";
  use_quanta("quantum_ms = 100");
  auto text = top({"advise", file}).out;
  const std::string tee = " | sudo tee /sys/bus/pci/devices/0000:03:00.0/";
  EXPECT_THAT(text, HasSubstr("  echo 16" + tee + "sriov_admin/vf1/profile/exec_quantum_ms\n"));
  EXPECT_THAT(text, HasSubstr("  echo 100" + tee + "sriov_admin/vf1/profile/exec_quantum_ms\n"));
  std::ranges::replace(text, '\n', ' ');
  for (const char* words : {"desk (VF 2) waits up to 100 ms for rcs0, behind bake (VF 1).",
                            "wait of up to 16 ms", "more switches", "lost when VFs are disabled"}) {
    EXPECT_THAT(text, HasSubstr(words));
  }
  use_quanta("quantum_ms = 0", "i915");
  const auto changes = card_of({"advise", "--json", "--max-wait", "20"})["changes"];
  ASSERT_EQ(changes.size(), 1U);
  EXPECT_EQ(changes[0]["command"],
            "echo 10" + tee + "drm/card*/prelim_iov/vf1/gt*/exec_quantum_ms");
}

TEST_F(Stutter, AdviceSaysWhenItHasNone) {
  using testing::HasSubstr;
  use_quanta("quantum_ms = 8");
  EXPECT_THAT(top({"advise", file}).out, HasSubstr("Nothing to improve"));
  use_quanta("quantum_ms = 8, preempt_timeout_us = 64000");
  EXPECT_THAT(top({"advise", file}).out, HasSubstr("Lower preempt_timeout_us"));
  use_quanta("priority = 'low'");
  const auto unknown = top({"advise", file});
  EXPECT_EQ(unknown.status, 1);
  EXPECT_THAT(unknown.out, HasSubstr("waits cannot be told"));
}

TEST_F(Stutter, TheDoctorNotesUnlimitedQuanta) {
  use_quanta("quantum_ms = 0");
  EXPECT_THAT(top({"doctor"}).out, testing::HasSubstr("note  quanta      1 of 3 functions"));
  use_quanta("quantum_ms = 100");
  EXPECT_THAT(top({"doctor"}).out, testing::Not(testing::HasSubstr("quanta")));
}

TEST_F(TopFixture, HelpAndVersionHaveTheirUsualSpellings) {
  EXPECT_EQ(top({"help", "advise"}).out, top({"advise", "--help"}).out);
  EXPECT_THAT(top({"help"}).out, testing::HasSubstr("Subcommands"));
  EXPECT_THAT(top({"-V"}).out, testing::StartsWith("zes-top 0."));
}

}  // namespace
}  // namespace zes::test
