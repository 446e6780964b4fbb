#include "backend/choice.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "backend/mock/mock_backend.hpp"
#include "backend/relay/relay_backend.hpp"
#include "backend/stream/replay.hpp"
#include "backend/sysfs/sysfs_backend.hpp"
#include "support/setting.hpp"

namespace zes {
namespace {

struct Choice {
  std::string_view name;
  bool takes_argument;
  std::string_view usage;
  Result<std::unique_ptr<Backend>> (*open)(const BackendSettings&);
};

// The mock is never a fallback: made-up numbers must be asked for.
constexpr std::array choices{
    Choice{"auto", false, "auto", open_auto_backend},
    Choice{"sysfs", false, "sysfs", sysfs::open_backend},
    Choice{"mock", true, "mock, mock:PRESET, mock:FILE", mock::open_backend},
    Choice{"replay", true, "replay:FILE", stream::open_replay},
    Choice{"relay", true, "relay:PATH", relay::open_backend},
};

Error unknown_backend(std::string_view spec) {
  std::array<std::string_view, choices.size()> usages;
  std::ranges::transform(choices, usages.begin(), &Choice::usage);
  return {Cause::invalid, fmt::format("ZES_SHIM_BACKEND: unknown backend '{}'", spec),
          fmt::format("use one of {}", fmt::join(usages, ", "))};
}

}  // namespace

Result<std::unique_ptr<Backend>> open_chosen_backend() {
  const auto power = setting("ZES_SHIM_POWER", "exact");
  if (power != "exact" && power != "sleep") {
    return fail(Cause::invalid, fmt::format("ZES_SHIM_POWER: unknown mode '{}'", power),
                "use exact or sleep");
  }

  if (const auto video = setting("ZES_SHIM_VIDEO", "codec");
      video != "codec" && video != "decode") {
    return fail(Cause::invalid, fmt::format("ZES_SHIM_VIDEO: unknown type '{}'", video),
                "use codec or decode");
  }

  const auto spec = setting("ZES_SHIM_BACKEND", "auto");
  const auto colon = spec.find(':');
  const bool has_argument = colon != std::string::npos;
  const auto* choice = std::ranges::find(choices, spec.substr(0, colon), &Choice::name);
  if (choice == choices.end() || (has_argument && !choice->takes_argument)) {
    return fail(unknown_backend(spec));
  }
  return choice->open({.argument = has_argument ? spec.substr(colon + 1) : "",
                       .root = setting("ZES_SHIM_ROOT", "/"),
                       .let_sleep = power == "sleep"});
}

}  // namespace zes
