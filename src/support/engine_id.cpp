#include "support/engine_id.hpp"

#include <fmt/core.h>

#include "support/text.hpp"

namespace zes {

std::string_view class_name(EngineClass engine_class) {
  constexpr std::array names{"render", "copy", "video", "video-enhance", "compute"};
  return names.at(static_cast<std::size_t>(engine_class));
}

std::string_view class_prefix(EngineClass engine_class) {
  constexpr std::array prefixes{"rcs", "bcs", "vcs", "vecs", "ccs"};
  return prefixes.at(static_cast<std::size_t>(engine_class));
}

std::optional<EngineId> EngineId::parse(std::string_view text) {
  std::optional<std::uint32_t> tile = 0;
  if (const auto colon = text.find(':'); colon != std::string_view::npos) {
    tile = parse_number<std::uint32_t>(text.substr(0, colon));
    text.remove_prefix(colon + 1);
  }
  for (auto engine_class : engine_classes) {
    const auto prefix = class_prefix(engine_class);
    if (!text.starts_with(prefix)) continue;
    const auto instance = parse_number<std::uint32_t>(text.substr(prefix.size()));
    if (tile && instance) return EngineId{*tile, engine_class, *instance};
  }
  return std::nullopt;
}

std::string EngineId::name() const {
  return fmt::format("{}{}", class_prefix(engine_class), instance);
}

std::string EngineId::label() const {
  return tile == 0 ? name() : fmt::format("{}:{}", tile, name());
}

}  // namespace zes
