#include "backend/mock/mock_backend.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "backend/mock/control.hpp"
#include "backend/mock/machine.hpp"
#include "backend/mock/scenario_file.hpp"

namespace zes::mock {
namespace {

struct Preset {
  std::string_view name;
  std::string_view text;
};

constexpr std::array presets{
#include "presets.inc"
};

// The built-in scenario of this name; empty is the default.
Result<TomlFile> open_preset(std::string_view name) {
  for (const auto& preset : presets) {
    if (name.empty() || name == preset.name) return TomlFile::parse(preset.text, preset.name);
  }
  std::array<std::string_view, presets.size()> names;
  std::ranges::transform(presets, names.begin(), &Preset::name);
  return fail(Cause::invalid, fmt::format("unknown mock preset {}; the presets are {}, and a "
                                          "scenario file has a '/' or ends in '.toml'",
                                          in_quotes(name), fmt::join(names, ", ")));
}

class MockBackend final : public Backend {
 public:
  explicit MockBackend(Scenario scenario)
      : machine_{std::make_shared<Machine>(std::move(scenario))} {}

  std::string_view name() const override { return "mock"; }
  bool simulated() const override { return true; }

  Result<Scan> scan() override {
    Scan found;
    Error absence{Cause::unavailable, "the mock scenario has no device"};
    for (const auto& card : machine_->cards) {
      if (const auto present = card->check_present()) {
        found.cards.push_back(card);
      } else {
        absence = present.error();
      }
    }
    if (found.cards.empty()) found.absence = std::move(absence);
    return found;
  }

  void* find_function(std::string_view name) override {
    return find_control_function(name, machine_);
  }

 private:
  const std::shared_ptr<const Machine> machine_;
};

}  // namespace

Result<std::unique_ptr<Backend>> open_backend(const BackendSettings& settings) {
  const auto& argument = settings.argument;
  const bool is_file = argument.find('/') != std::string::npos || argument.ends_with(".toml");
  auto scenario =
      (is_file ? TomlFile::read(argument) : open_preset(argument)).and_then(read_scenario);
  if (!scenario) return fail(scenario.error());
  return std::make_unique<MockBackend>(std::move(*scenario));
}

}  // namespace zes::mock
