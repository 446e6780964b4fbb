#include "backend/mock/presets.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

namespace zes::mock {
namespace {

struct Preset {
  std::string_view name;
  std::string_view text;
};

constexpr std::array presets{
#include "presets.inc"
};

}  // namespace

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

}  // namespace zes::mock
