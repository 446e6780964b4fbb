// The real zes-top: usage, --version and exec.
#include <filesystem>

#include "top_fixture.hpp"

namespace zes::test {
namespace {

using testing::HasSubstr;
using CommandLine = TopFixture;
using Version = TopFixture;
using Exec = TopFixture;

TEST_F(CommandLine, WrongUsageExits2AndNamesTheCause) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
      {{"-n", "-1"}, "'-1'"},
      {{"-n", "0"}, "from 1 to"},
      {{"-s", "0x10"}, "'0x10'"},
      {{"-s", "3600001"}, "to 3600000"},
      {{"-d", "gpu\x1b"}, "'gpu\uFFFD'"},
      {{"--backend", ""}, "--backend"},
      {{"--demo", "--backend", "sysfs"}, "only one"},
      {{"--json", "--csv"}, "only one"},
      {{"--jsno", "one", "two"}, "--jsno one two"},
      {{"-n"}, "-n needs a value"},
      {{"--backend", "s.toml"}, "mock:s.toml"},
      {{"--backend", "perf"}, "--backend: 'perf'"},
      {{"--", "true"}, "only exec"},
      {{"exec"}, "-- PROGRAM"},
      {{"exec", "ls", "-l"}, "-- PROGRAM"},
      {{"--json", "exec", "--", "true"}, "--json"}};
  for (const auto& [arguments, cause] : cases) {
    const auto outcome = top(arguments);
    EXPECT_EQ(outcome.status, 2) << cause;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_F(CommandLine, HelpHasExamples) {
  const auto outcome = top({"--help"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("zes-top --json -n 1"));
  EXPECT_THAT(top({"exec", "--help"}).out, HasSubstr("zes-top exec --demo -- PROGRAM"));
}

TEST_F(Version, NamesTheDriverAndTheLoader) {
  program = ZES_TOP_ON_LOADER;
  const auto outcome = top({"--version"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("/lib/libzes_shim.so.1\nloader: 1.20."));
}

TEST_F(Version, SaysWhenThereIsNoLoader) {
  EXPECT_THAT(top({"--version"}).out, HasSubstr("loader: none"));
}

TEST_F(Version, AnOldLoaderIsPassedOver) {
  dir.write("loader/libze_loader.so.1", read_file(OLD_LOADER));
  EXPECT_THAT(top({"--version"}).out,
              testing::ContainsRegex("directly: 1.8.12 .* older than 1.20"));
  EXPECT_EQ(top({"--demo", "-n1", "-s1"}).status, 0);
}

TEST_F(Version, TheLoaderThatCrashesWhenItInterceptsIsPassedOverOrWarnedOf) {
  dir.remove("loader/libze_loader.so.1");
  dir.symlink("loader/libze_loader.so.1",
              dir.write("loader/libze_loader.so.1.21.2", read_file(OLD_LOADER)));
  EXPECT_THAT(top({"--version"}).out, testing::Not(HasSubstr("crashes")));
  const auto outcome = top({"exec", "--", "true"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("warning: loader 1.21.2"));
  environment["ZE_ENABLE_LOADER_INTERCEPT"] = "1";
  EXPECT_THAT(top({"--version"}).out, testing::ContainsRegex("directly: 1.21.2 .* crashes"));
}

TEST_F(Version, AMovedCopyFindsTheDriverBesideItOrBySoname) {
  program = dir.path() / "zes-top/bin/zes-top";
  dir.write("zes-top/bin/.keep", "");
  std::filesystem::copy_file(ZES_TOP, program);
  dir.symlink("loader/libzes_shim.so.1", SHIM_LIBRARY);
  EXPECT_THAT(top({"--version"}).out, HasSubstr("/loader/libzes_shim.so.1\n"));
  dir.symlink("zes-top/lib/libzes_shim.so.1", SHIM_LIBRARY);
  EXPECT_THAT(top({"--version"}).out, HasSubstr("/zes-top/lib/libzes_shim.so.1\n"));
}

TEST_F(Exec, PutsOurDriverAheadOfTheLoadersDefaults) {
  EXPECT_THAT(top({"exec", "--", "printenv", "ZE_ENABLE_ALT_DRIVERS"}).out,
              testing::MatchesRegex("/[^,]*/libzes_shim.so.1,libze_intel_gpu.so.1,.*npu.so.1\n"));
}

TEST_F(Exec, KeepsTheExistingDriversAndListsOursOnce) {
  environment["ZE_ENABLE_ALT_DRIVERS"] = "a.so,libzes_shim.so.1,b.so";
  EXPECT_THAT(top({"exec", "--", program, "exec", "--", "printenv", "ZE_ENABLE_ALT_DRIVERS"}).out,
              testing::MatchesRegex("/[^,]*/libzes_shim.so.1,a.so,b.so\n"));
}

TEST_F(Exec, PassesOnTheBackendTheArgumentsAndTheExitCode) {
  const auto outcome =
      top({"exec", "--demo", "--", "sh", "-c", R"(printf '%s|' "$ZES_SHIM_BACKEND" "$@"; exit 7)",
           "sh", "[a,b]", "", "--", "--help"});
  EXPECT_EQ(outcome.out, "mock|[a,b]||--|--help|");
  EXPECT_EQ(outcome.status, 7);
}

TEST_F(Exec, FailsAsAShellDoes) {
  const auto missing = top({"exec", "--", dir.path() / "absent"});
  EXPECT_EQ(missing.status, 127);
  EXPECT_THAT(missing.err, HasSubstr("absent: No such file"));
  EXPECT_EQ(top({"exec", "--", dir.write("text", "")}).status, 126);
}

}  // namespace
}  // namespace zes::test
