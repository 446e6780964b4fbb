// Fresh processes: a vendor that cannot be used, and zes-top. They inherit the loader and its mode.
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "api/rig.hpp"
#include "support/process.hpp"

namespace zes::test {
namespace {

using testing::EndsWith;
using testing::HasSubstr;
using testing::MatchesRegex;

class OverlayStart : public testing::Test {
 protected:
  Outcome exec_overlay(const std::vector<std::string>& program) const {
    std::vector<std::string> words{ZES_TEST_TOP_ON_LOADER, "exec", "--overlay", "--"};
    words.insert(words.end(), program.begin(), program.end());
    return run(words, environment);
  }

  std::string settings_under_exec() const {
    return exec_overlay({"printenv", "ZE_ENABLE_ALT_DRIVERS", "ZES_SHIM_VENDOR"}).out;
  }

  static void expect_one_line(const std::string& text, const std::string& part) {
    EXPECT_THAT(text, HasSubstr(part));
    EXPECT_EQ(std::ranges::count(text, '\n'), 1) << text;
  }

  TempDir folder;
  Environment environment{{"ZE_ENABLE_ALT_DRIVERS", ZES_TEST_DRIVER},
                          {"ZES_SHIM_BACKEND", "mock:" ZES_TEST_SCENARIO},
                          {"ZES_SHIM_VENDOR", ZES_TEST_VENDOR}};
};

TEST_F(OverlayStart, AVendorThatCannotBeUsedIsOneLineAndAFailure) {
  const auto copy = folder.path() / "libcopy.so";
  std::filesystem::copy_file(ZES_TEST_DRIVER, copy);
  for (const auto& [vendor, cause] :
       {std::pair<std::string, std::string>{"libmissing.so.1", "libmissing.so.1: cannot open"},
        {ZES_TEST_DRIVER, "zes-shim itself"},
        {copy, "zes-shim itself"},
        {"libze_loader.so.1", "the Level Zero loader"},
        {"libm.so.6", "not a Sysman driver"}}) {
    SCOPED_TRACE(vendor);
    environment["ZES_SHIM_VENDOR"] = vendor;
    const auto client = run({ZES_TEST_CLIENT, "zesInit", "zeInit"}, environment);
    EXPECT_EQ(client.out, "zesInit failed\n0 core drivers\n");
    expect_one_line(client.err, cause);

    const auto exec = exec_overlay({"echo", "ran"});
    EXPECT_EQ(exec.status, 2);
    EXPECT_EQ(exec.out, "");
    EXPECT_THAT(exec.err, HasSubstr(cause));
  }
}

TEST_F(OverlayStart, AVendorThatIsListedTooIsNamedAndRunsAlone) {
  environment["ZE_ENABLE_ALT_DRIVERS"] = ZES_TEST_DRIVER "," ZES_TEST_VENDOR;
  const auto client = run({ZES_TEST_CLIENT, "zesInit", "read"}, environment);
  EXPECT_EQ(client.out, "zesInit ok\nread 2 devices\n");
  expect_one_line(client.err, "is also in ZE_ENABLE_ALT_DRIVERS");
}

TEST_F(OverlayStart, AWrongBackendFailsSysmanAndLeavesComputeAlone) {
  environment["ZES_SHIM_BACKEND"] = "nonsense";
  const auto client = run({ZES_TEST_CLIENT, "zeInitDrivers", "zesInit"}, environment);
  EXPECT_EQ(client.out, "1 core drivers\nzesInit failed\n");
  expect_one_line(client.err, "nonsense");
}

TEST_F(OverlayStart, ExecRunsAProgramOnTheVendorsDevices) {
  environment["ZE_ENABLE_ALT_DRIVERS"] = std::nullopt;
  const auto client = exec_overlay({ZES_TEST_CLIENT, "zesInit", "read", "zeInit"});
  EXPECT_EQ(client.out, "zesInit ok\nread 2 devices\n1 core drivers\n");
  EXPECT_EQ(client.err, "");
}

TEST_F(OverlayStart, ExecListsOursInPlaceOfTheVendorAndKeepsTheRest) {
  folder.symlink("libze_intel_gpu.so.1", ZES_TEST_VENDOR);
  const std::string intel = folder.path() / "libze_intel_gpu.so.1";
  const std::string ours = "/[^,]*/libzes_shim.so.1,";

  environment["ZE_ENABLE_ALT_DRIVERS"] = "a.so," + intel + ",b.so";
  EXPECT_THAT(settings_under_exec(), MatchesRegex(ours + "a.so,b.so\n.*fake_vendor.so\n"));
  const auto unasked =
      run({ZES_TEST_TOP_ON_LOADER, "exec", "--", "printenv", "ZE_ENABLE_ALT_DRIVERS"}, environment);
  EXPECT_THAT(unasked.out, MatchesRegex(ours + "a.so,b.so\n"));

  environment["ZES_SHIM_VENDOR"] = std::nullopt;
  EXPECT_THAT(settings_under_exec(), MatchesRegex(ours + "a.so,b.so\n/.*/libze_intel_gpu.so.1\n"));

  environment["ZE_ENABLE_ALT_DRIVERS"] = std::nullopt;
  environment["LD_LIBRARY_PATH"] = folder.path();
  std::filesystem::copy_file(ZES_TEST_VENDOR, folder.path() / "libze_intel_npu.so.1");
  EXPECT_THAT(settings_under_exec(),
              MatchesRegex(ours + "libze_intel_npu.so.1\nlibze_intel_gpu.so.1\n"));
}

TEST_F(OverlayStart, AMatchedDeviceWithoutEnginesKeepsTheVendors) {
  const auto recording = folder.write(
      "recording.jsonl",
      R"({"zes_snapshot":1,"stream":"1","elapsed_us":0,"interval_ms":1000,"time_us":1,)"
      R"("errors":[{"cause":"unsupported","reason":"an old kernel"}],)"
      R"("cards":[{"address":"0000:03:00.0","vendor_id":32902,"device_id":57873,)"
      R"("engines":{"error":0},"functions":[{}]}]})"
      "\n");
  environment["ZES_SHIM_BACKEND"] = "replay:" + recording;
  environment["ZES_SHIM_LOG"] = "info";
  const auto client = run({ZES_TEST_CLIENT, "zesInit", "read"}, environment);
  EXPECT_EQ(client.out, "zesInit ok\nread 2 devices\n");
  EXPECT_THAT(client.err, HasSubstr("left to the vendor driver: an old kernel"));
}

TEST_F(OverlayStart, CallsFromAnExitHandlerAreAnswered) {
  const auto client = run({ZES_TEST_CLIENT, "zesInit", "read-at-exit", "read"}, environment);
  EXPECT_EQ(client.status, 0) << client.err;
  EXPECT_EQ(client.out, "zesInit ok\nread 2 devices\nread 2 devices\n");
}

// Setgid hides variables from secure_getenv just as setcap does.
TEST_F(OverlayStart, APrivilegedExecHeedsTheVendorThatTheProgramWillSee) {
  const std::string top = folder.path() / "zes-top";
  std::filesystem::copy_file(ZES_TEST_TOP_ON_LOADER, top);
  if (chown(top.c_str(), geteuid(), getgid() + 1) != 0) GTEST_SKIP() << "this needs root";
  ASSERT_EQ(chmod(top.c_str(), S_ISGID | 0755), 0);

  environment["ZE_ENABLE_ALT_DRIVERS"] = ZES_TEST_VENDOR ",b.so";
  for (const char* option : {"--overlay", "--backend=mock"}) {
    const auto exec =
        run({top, "exec", option, "--", "printenv", "ZE_ENABLE_ALT_DRIVERS", "ZES_SHIM_VENDOR"},
            environment);
    EXPECT_THAT(exec.out, EndsWith("libzes_shim.so.1,b.so\n" ZES_TEST_VENDOR "\n")) << exec.err;
  }
}

TEST_F(OverlayStart, TheMonitorIgnoresTheVendor) {
  for (const char* vendor : {ZES_TEST_VENDOR, "libmissing.so.1"}) {
    environment["ZES_SHIM_VENDOR"] = vendor;
    for (const char* program : {ZES_TEST_TOP, ZES_TEST_TOP_ON_LOADER}) {
      const auto top = run({program, "--json", "-n", "1", "-s", "10"}, environment);
      EXPECT_EQ(top.status, 0) << top.err;
      EXPECT_THAT(top.out, HasSubstr("0102:9a:00.0"));  // which the vendor lacks
    }
  }
}

}  // namespace
}  // namespace zes::test
