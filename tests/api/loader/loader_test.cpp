// That each configuration is what its name says, and the ways to start through the loader.
#include <cstdlib>

#include <level_zero/loader/ze_loader.h>

#include "api/driver_tables.hpp"
#include "api/rig.hpp"
#include "support/process.hpp"

namespace zes::test {
namespace {

using Loader = Rig;

TEST_F(Loader, IsTheVersionAskedFor) {
  std::size_t count = 0;
  ASSERT_OK(zelLoaderGetVersions(&count, nullptr));
  std::vector<zel_component_version_t> components(count);
  ASSERT_OK(zelLoaderGetVersions(&count, components.data()));
  const auto& loader = components.at(0);
  EXPECT_STREQ(loader.component_name, "loader");

  const char* wanted = std::getenv("ZES_TEST_LOADER");
  const auto [major, minor, patch] = loader.component_lib_version;
  EXPECT_THAT(std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch),
              testing::StartsWith(wanted ? wanted : "1.20"));
}

TEST_F(Loader, WrapsHandlesOnlyWhenItIntercepts) {
  std::uint32_t count = 1;
  zes_driver_handle_t own = nullptr;
  ASSERT_OK(DriverTables{}.driver.pfnGet(&count, &own));
  EXPECT_EQ(driver != own, loader_mode_is("intercept"));
}

TEST_F(Loader, HasTheValidationLayerOnlyWhenAskedTo) {
  EXPECT_EQ(dlopen("libze_validation_layer.so.1", RTLD_LAZY | RTLD_NOLOAD) != nullptr,
            loader_mode_is("validation"));
}

// The client inherits this process's loader, mode and scenario.
std::string output_of(std::vector<std::string> steps) {
  steps.insert(steps.begin(), ZES_TEST_CLIENT);
  const Outcome outcome = run(steps);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  return outcome.out;
}

TEST_F(Loader, ComputeProgramsSeeNoGpuAndSysmanWorksInEitherOrder) {
  for (const char* core_init : {"zeInit", "zeInitDrivers"}) {
    SCOPED_TRACE(core_init);
    EXPECT_EQ(output_of({core_init}), "0 core drivers\n");
    EXPECT_EQ(output_of({core_init, "zesInit", "read"}),
              "0 core drivers\nzesInit ok\nread 3 devices\n");
    EXPECT_EQ(output_of({"zesInit", core_init, "read"}),
              "zesInit ok\n0 core drivers\nread 3 devices\n");
  }
}

// A second driver is what makes the loader intercept in real use.
TEST_F(Loader, WorksBesideAnotherDriverAndAMissingOne) {
  const TempDir folder;
  const auto other = folder.path() / "libother.so.1";
  std::filesystem::copy_file(ZES_TEST_DRIVER, other);
  const Outcome outcome =
      run({ZES_TEST_CLIENT, "zesInit", "read"},
          {{"ZE_ENABLE_ALT_DRIVERS", ZES_TEST_DRIVER ",libmissing.so.1," + other.string()}});
  EXPECT_EQ(outcome.out, "zesInit ok\nread 3 devices\n") << outcome.err;
}

TEST_F(Loader, InitMayRepeat) {
  EXPECT_EQ(output_of({"zesInit", "read", "zesInit", "read"}),
            "zesInit ok\nread 3 devices\nzesInit ok\nread 3 devices\n");
}

}  // namespace
}  // namespace zes::test
