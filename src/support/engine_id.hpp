#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace zes {

// Numbered as xe and i915 number them, which is also the order of handles.
enum class EngineClass : std::uint8_t { render, copy, video, video_enhance, compute };

inline constexpr std::array engine_classes{EngineClass::render, EngineClass::copy,
                                           EngineClass::video, EngineClass::video_enhance,
                                           EngineClass::compute};

// "render", "copy", "video", "video-enhance" or "compute".
std::string_view class_name(EngineClass engine_class);

// "rcs", "bcs", "vcs", "vecs" or "ccs".
std::string_view class_prefix(EngineClass engine_class);

// A physical engine of one card. Sorting gives the order of handles.
struct EngineId {
  std::uint32_t tile = 0;
  EngineClass engine_class = EngineClass::render;
  std::uint32_t instance = 0;

  // Takes "ccs0", or "1:ccs0" for tile 1.
  static std::optional<EngineId> parse(std::string_view text);

  // "ccs0", whatever the tile.
  std::string name() const;
  // What `parse` takes: the name, after its tile unless that is 0.
  std::string label() const;

  auto operator<=>(const EngineId&) const = default;
};

}  // namespace zes
