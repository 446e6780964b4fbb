// A user with no HOME and no passwd entry, as under DynamicUser=, on Debian 13's loader.
#include <pwd.h>
#include <unistd.h>

#include <gmock/gmock.h>

#include "support/process.hpp"

namespace zes::test {
namespace {

using Words = std::vector<std::string>;
namespace fs = std::filesystem;

class Homeless : public testing::Test {
 protected:
  static constexpr uid_t user = 54321;

  // The build tree may be closed to that user.
  void SetUp() override {
    if (geteuid() != 0 || getpwuid(user) != nullptr) GTEST_SKIP() << "this needs root";
    fs::create_directory(folder.path() / "bin");
    fs::copy(ZES_TEST_DEBIAN_LIBRARIES, folder.path() / "lib",
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    fs::copy(ZES_TEST_DRIVER, folder.path() / "lib/libzes_shim.so.1");
    fs::copy(ZES_TEST_DEBIAN_LIBRARIES "/ld.so", linker);
    fs::copy(ZES_TEST_TOP, top);
    fs::copy(ZES_TEST_CLIENT, client);
    ASSERT_EQ(run({"chmod", "-R", "a+rX", folder.path()}).status, 0);
  }

  Words on_loader(Words program) const {
    program.insert(program.begin(), {linker, "--library-path", folder.path() / "lib"});
    return program;
  }

  Words under_exec(Words program) const {
    program.insert(program.begin(), {top, "exec", "--backend", "mock", "--"});
    return on_loader(std::move(program));
  }

  static Outcome run_as(uid_t uid, Words program, Environment settings = {}) {
    const auto id = std::to_string(uid);
    program.insert(program.begin(), {"setpriv", "--reuid", id, "--regid", id, "--clear-groups"});
    settings.insert({{"HOME", std::nullopt}, {"ZEL_LOADER_LOG_DIR", std::nullopt}});
    // LeakSanitizer does not know the copied linker, and takes its memory for a leak.
    settings.insert({"ASAN_OPTIONS", "detect_leaks=0"});
    return run(program, settings);
  }

  TempDir folder;
  std::string linker = folder.path() / "bin/ld.so";
  std::string top = folder.path() / "bin/zes-top";
  std::string client = folder.path() / "bin/client";
};

TEST_F(Homeless, RunsZesTop) {
  EXPECT_THAT(run_as(user, on_loader({top, "--version"})).out, testing::HasSubstr("loader: 1.20."));
  for (const auto& home : {std::optional<std::string>{}, {""}}) {
    for (const auto& command : {Words{top, "--demo", "-n", "1", "-s", "10"},
                                {top, "--demo", "list"},
                                {top, "--demo", "doctor"}}) {
      const auto outcome = run_as(user, on_loader(command), {{"HOME", home}});
      EXPECT_EQ(outcome.status, 0) << command[2] << ": " << outcome.err;
    }
  }
}

TEST_F(Homeless, RunsAProgramUnderExec) {
  const auto outcome = run_as(user, under_exec(on_loader({client, "zesInit"})));
  EXPECT_EQ(outcome.out, "zesInit ok\n") << outcome.err;
}

TEST_F(Homeless, ExecSetsOneVariableAndOnlyWhereItMust) {
  const auto print = under_exec({"printenv", "HOME", "ZEL_LOADER_LOG_DIR"});
  EXPECT_EQ(run_as(user, print).out, "/nonexistent\n");
  EXPECT_EQ(run_as(user, print, {{"HOME", "/home"}}).out, "/home\n");
  EXPECT_EQ(run_as(user, print, {{"ZEL_LOADER_LOG_DIR", "/logs"}}).out, "/logs\n");
  EXPECT_EQ(run_as(0, print).out, "");
}

}  // namespace
}  // namespace zes::test
