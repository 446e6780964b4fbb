#pragma once

#include <array>
#include <span>
#include <vector>

#include "engine/engine.hpp"
#include "support/growing_list.hpp"

namespace zes::icd::overlay {

// Intel's driver shows each video engine twice, under these types, and its programs look for them.
inline constexpr std::array view_types{ZES_ENGINE_GROUP_MEDIA_DECODE_SINGLE,
                                       ZES_ENGINE_GROUP_MEDIA_ENCODE_SINGLE};

// Calls `visit(physical index, type)` for each view, in the order of handles and of VF rows.
template <typename Visit>
void for_each_view(const EngineSet& engines, Visit visit) {
  for (std::uint32_t index = 0; index < engines.ids().size(); ++index) {
    if (engines.physical()[index].type() != ZES_ENGINE_GROUP_MEDIA_CODEC_SINGLE) continue;
    for (auto type : view_types) visit(index, type);
  }
}

// The engines behind the views' handles. They belong to no group, and never move.
class MediaViews {
 public:
  std::span<const Engine> of(const EngineSet& engines) {
    const auto matches = [&](const Views& known) { return known.engines == &engines; };
    return cards_.find_or_add(matches, [&] { return make(engines); }).views;
  }

 private:
  struct Views {
    const EngineSet* engines;
    std::vector<Engine> views;
  };

  static Views make(const EngineSet& engines) {
    Views made{&engines};
    for_each_view(engines, [&](std::uint32_t index, zes_engine_group_t type) {
      const auto& video = engines.physical()[index];
      made.views.emplace_back(video.binding(), video.meter(), type, video.tile(),
                              std::vector{index});
    });
    return made;
  }

  GrowingList<Views> cards_;
};

}  // namespace zes::icd::overlay
