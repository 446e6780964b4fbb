#pragma once

#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "support/process.hpp"

namespace zes::test {

// Runs the real zes-top on a machine that has no GPU and no usable loader, whatever this one has.
class TopFixture : public testing::Test {
 protected:
  TopFixture() {
    dir.write("root/sys/bus/pci/devices/.keep", "");
    dir.write("loader/libze_loader.so.1", "not a library");
  }

  Outcome top(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), program);
    return run(arguments, environment);
  }

  // In `script`, zes-top is "$0".
  Outcome shell(const std::string& script) const {
    return run({"bash", "-o", "pipefail", "-c", script, program}, environment);
  }

  void use_scenario(const std::string& devices) {
    environment["ZES_SHIM_BACKEND"] = "mock:" + dir.write("gpu.toml", "version = 1\n" + devices);
  }

  TempDir dir;
  std::string program = ZES_TOP;
  Environment environment{
      {"ZES_SHIM_ROOT", dir.path() / "root"},       {"LD_LIBRARY_PATH", dir.path() / "loader"},
      {"ZES_SHIM_BACKEND", std::nullopt},           {"ZES_SHIM_POWER", std::nullopt},
      {"ZE_ENABLE_LOADER_INTERCEPT", std::nullopt}, {"ZES_SHIM_LOG", std::nullopt},
      {"ZE_ENABLE_ALT_DRIVERS", std::nullopt}};
};

}  // namespace zes::test
