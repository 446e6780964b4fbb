#include "engine/engine.hpp"

#include <array>
#include <set>
#include <utility>

#include "support/setting.hpp"

namespace zes {
namespace {

struct ClassTypes {
  zes_engine_group_t single;
  zes_engine_group_t group;
};

ClassTypes types_of(EngineClass engine_class) {
  constexpr std::array<ClassTypes, engine_classes.size()> types{{
      {ZES_ENGINE_GROUP_RENDER_SINGLE, ZES_ENGINE_GROUP_RENDER_ALL},
      {ZES_ENGINE_GROUP_COPY_SINGLE, ZES_ENGINE_GROUP_COPY_ALL},
      {ZES_ENGINE_GROUP_MEDIA_CODEC_SINGLE, ZES_ENGINE_GROUP_MEDIA_ALL},
      {ZES_ENGINE_GROUP_MEDIA_ENHANCEMENT_SINGLE, ZES_ENGINE_GROUP_MEDIA_ALL},
      {ZES_ENGINE_GROUP_COMPUTE_SINGLE, ZES_ENGINE_GROUP_COMPUTE_ALL},
  }};
  return types.at(static_cast<std::size_t>(engine_class));
}

constexpr std::array group_order{ZES_ENGINE_GROUP_RENDER_ALL, ZES_ENGINE_GROUP_COPY_ALL,
                                 ZES_ENGINE_GROUP_COMPUTE_ALL, ZES_ENGINE_GROUP_MEDIA_ALL,
                                 ZES_ENGINE_GROUP_ALL};

std::vector<std::uint32_t> members_of(zes_engine_group_t group, std::uint32_t tile,
                                      std::span<const EngineId> ids) {
  std::vector<std::uint32_t> members;
  for (std::uint32_t index = 0; index < ids.size(); ++index) {
    const bool fits =
        group == ZES_ENGINE_GROUP_ALL || group == types_of(ids[index].engine_class).group;
    if (fits && ids[index].tile == tile) members.push_back(index);
  }
  return members;
}

}  // namespace

Engine::Engine(Binding& binding, Meter& meter, zes_engine_group_t type, std::uint32_t tile,
               std::vector<std::uint32_t> members)
    : binding_{&binding},
      meter_{&meter},
      type_{type},
      tile_{tile},
      on_subdevice_{binding.card().info().tiles > 1},
      first_member_{members.at(0)},
      members_{std::move(members)} {}

// The mean is unknown while any member is, so the time since the last call is left out whole.
zes_engine_stats_t Engine::group_activity(const Ledger& ledger, std::uint32_t function) const {
  Sums now{.timestamp_us = ledger.timestamp_us()};
  for (auto member : members_) {
    now.active_us += ledger.active_us(member, function);
    now.stuck_us += ledger.stuck_us(member, function);
  }
  if (function >= group_totals_.size()) group_totals_.resize(function + 1);
  auto& [last, active_us, timestamp_us] = group_totals_[function];
  if (last.timestamp_us == 0 || now.stuck_us == last.stuck_us) {
    active_us += now.active_us - last.active_us;
    timestamp_us += now.timestamp_us - last.timestamp_us;
  }
  last = now;
  return {active_us / members_.size(), timestamp_us};
}

EngineSet::EngineSet(Binding& binding, Meter& meter, std::vector<EngineId> ids)
    : ids_{std::move(ids)} {
  const auto add = [&](zes_engine_group_t type, std::uint32_t tile,
                       std::vector<std::uint32_t> members) {
    if (!members.empty()) engines_.emplace_back(binding, meter, type, tile, std::move(members));
  };

  const bool as_decode = setting("ZES_SHIM_VIDEO") == "decode";
  std::set<std::uint32_t> tiles;
  for (std::uint32_t index = 0; index < ids_.size(); ++index) {
    const auto engine_class = ids_[index].engine_class;
    add(as_decode && engine_class == EngineClass::video ? ZES_ENGINE_GROUP_MEDIA_DECODE_SINGLE
                                                        : types_of(engine_class).single,
        ids_[index].tile, {index});
    tiles.insert(ids_[index].tile);
  }
  for (auto tile : tiles) {
    for (auto group : group_order) add(group, tile, members_of(group, tile, ids_));
  }
}

}  // namespace zes
