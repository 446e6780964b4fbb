// zes-top doctor and advise, where counters really run.

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <fstream>

#include "kernel/advice.hpp"
#include "kernel/installation.hpp"
#include "kernel/stand_in.hpp"
#include "support/process.hpp"

namespace zes::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string doctor_says(int status, std::vector<std::string> command = {ZES_TOP, "doctor"},
                        const Environment& environment = {}) {
  command.insert(command.end(), {"-d", "0"});  // the rig's other card has no driver
  const auto outcome = run(command, environment);
  EXPECT_EQ(outcome.status, status) << outcome.out << outcome.err;
  return outcome.out;
}

TEST(AdviceOnXe, RunsAsPrinted) {
  StandIn card;
  card.set_vfs(2);
  card.set_quantum_ms(1, 100);
  card.set_load(1, card.engine("rcs0"), 910);
  card.set_load(2, card.engine("rcs0"), 80);
  expect_advice_to_run_as_printed();
}

TEST(DoctorOnXe, ChecksEachClockAgainstTotalTicks) {
  StandIn card;
  EXPECT_THAT(doctor_says(0),
              AllOf(ContainsRegex("ok +GT 0 +clock 19.20 MHz, total ticks 19.[12]"),
                    ContainsRegex("ok +GT 1 +clock 25.00 MHz"), Not(HasSubstr("bug report"))));
  card.unbind();
  card.rebind();
  card.set_tick_rate(1.25);
  EXPECT_THAT(doctor_says(0),
              AllOf(ContainsRegex("ODD +GT 0 +clock 19.20 MHz, total ticks (24.0|23.9)"),
                    HasSubstr("doctor --capture")));
}

TEST(DoctorOnXe, ChecksThatTheFunctionsTotalsAddUp) {
  StandIn card;
  card.set_vfs(3);
  card.set_quantum_ms(0, 64);
  EXPECT_THAT(doctor_says(0),
              AllOf(ContainsRegex("4\\s+functions add up to (100.|99.9)"), Not(HasSubstr("ODD"))));
  for (unsigned function = 0; function <= 3; ++function) card.set_quantum_ms(function, 0);
  EXPECT_THAT(doctor_says(0), AllOf(HasSubstr("add up to 0.0%"), HasSubstr("ODD")));
}

TEST(DoctorOnXe, FailsOnFirmwareThatRefusesFunctions) {
  StandIn card;
  card.refuse_function_counters(true);
  card.set_vfs(2);
  EXPECT_THAT(doctor_says(1),
              AllOf(ContainsRegex("ok +engines"), ContainsRegex("FAIL +VFs +the firmware")));
}

TEST(DoctorOnXe, GivesAUserTheCommandsForRights) {
  const StandIn card;
  const Installation copy{ZES_TOP};
  auto command = as_nobody();
  command.insert(command.end(), {copy.program(), "doctor"});
  EXPECT_THAT(doctor_says(1, command),
              AllOf(HasSubstr("sudo setcap cap_dac_read_search,cap_sys_ptrace,cap_perfmon=ep " +
                              copy.program().string() + "\n"),
                    HasSubstr("sudo sysctl kernel.perf_event_paranoid=2\n"),
                    HasSubstr("processes cannot be inspected")));
}

TEST(DoctorOnXe, SetuidCapturesRealSysfsWithTheUsersRights) {
  namespace fs = std::filesystem;
  StandIn card;
  card.set_vfs(3);
  const Installation copy{ZES_TOP};
  fs::permissions(copy.program(), fs::perms{04755});
  const TempDir out;
  const std::string file = out.path() / "capture.tar";
  auto command = as_nobody();
  command.insert(command.end(), {copy.program(), "doctor", "--capture", file});

  fs::permissions(out.path(), fs::perms{0755});
  doctor_says(1, command);
  EXPECT_TRUE(fs::is_empty(out.path()));

  fs::permissions(out.path(), fs::perms::all);
  const std::ifstream client{"/dev/dri/renderD128"};
  doctor_says(0, command);
  struct stat status {};
  ASSERT_EQ(::stat(file.c_str(), &status), 0);
  EXPECT_EQ(status.st_uid, 65534);
  const auto bytes = read_file(file);
  EXPECT_TRUE(bytes.find("drm-client-id") != std::string::npos);
  for (const std::string name : {"kernel_tests", "nobody", copy.program().c_str()}) {
    EXPECT_EQ(bytes.find(name), std::string::npos) << name;
  }

  // perf's type is the same in this boot, so even the counters work.
  ASSERT_EQ(run({"tar", "-xf", file, "-C", out.path()}).status, 0);
  EXPECT_THAT(read_file(out.path() / "answers.txt"),
              HasSubstr("0:vcs1 is instance 1 of GT 1, at 25000000 Hz"));
  EXPECT_THAT(doctor_says(0, {ZES_TOP, "doctor"}, {{"ZES_SHIM_ROOT", out.path()}}),
              AllOf(HasSubstr(card.address()), HasSubstr("9 counted"), HasSubstr("3 enabled")));
}

}  // namespace
}  // namespace zes::test
