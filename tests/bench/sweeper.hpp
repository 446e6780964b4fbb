#pragma once

#include <level_zero/zes_api.h>

#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

namespace zes::bench {

inline void require(bool holds, const char* otherwise) {
  if (holds) return;
  std::fprintf(stderr, "%s\n", otherwise);
  std::exit(1);
}

inline void check(ze_result_t result) {
  if (result == ZE_RESULT_SUCCESS) return;
  std::fprintf(stderr, "a Sysman call gave %#x\n", static_cast<unsigned>(result));
  std::exit(1);
}

template <typename Item, typename Call, typename... Parent>
std::vector<Item> list(Call call, Parent... parent) {
  std::uint32_t count = 0;
  check(call(parent..., &count, nullptr));
  std::vector<Item> items(count);
  if (count > 0) check(call(parent..., &count, items.data()));
  return items;
}

// A sweep is zesEngineGetActivity on every handle and zesVFManagementGetVFEngineUtilizationExp2 on
// every VF, of every card. It allocates nothing of its own.
class Sweeper {
 public:
  Sweeper() {
    check(zesInit(0));
    for (auto* driver : list<zes_driver_handle_t>(zesDriverGet)) {
      for (auto* device : list<zes_device_handle_t>(zesDeviceGet, driver)) add(device);
    }
    require(!engines_.empty(), "there are no engines");
  }

  void sweep() {
    for (auto& engine : engines_) check(zesEngineGetActivity(engine.handle, &engine.stats));
    for (auto& vf : vfs_) {
      auto count = static_cast<std::uint32_t>(vf.rows.size());
      check(zesVFManagementGetVFEngineUtilizationExp2(vf.handle, &count, vf.rows.data()));
    }
  }

  void check_timestamps() {
    const auto advance = [](std::uint64_t& last, std::uint64_t now) {
      require(std::exchange(last, now) < now, "a timestamp did not advance");
    };
    for (auto& engine : engines_) advance(engine.last_timestamp, engine.stats.timestamp);
    for (auto& vf : vfs_) {
      for (std::size_t row = 0; row < vf.rows.size(); ++row) {
        advance(vf.last_timestamps[row], vf.rows[row].samplingCounterValue);
      }
    }
  }

  std::size_t engine_handles() const { return engines_.size(); }
  std::size_t vf_handles() const { return vfs_.size(); }

 private:
  struct Engine {
    zes_engine_handle_t handle;
    zes_engine_stats_t stats{};
    std::uint64_t last_timestamp = 0;
  };

  struct Vf {
    zes_vf_handle_t handle;
    std::vector<zes_vf_util_engine_exp2_t> rows;
    std::vector<std::uint64_t> last_timestamps;
  };

  void add(zes_device_handle_t device) {
    for (auto* engine : list<zes_engine_handle_t>(zesDeviceEnumEngineGroups, device)) {
      engines_.push_back({engine});
    }
    for (auto* vf : list<zes_vf_handle_t>(zesDeviceEnumEnabledVFExp, device)) {
      std::uint32_t count = 0;
      check(zesVFManagementGetVFEngineUtilizationExp2(vf, &count, nullptr));
      require(count > 0, "a VF has no engines");
      vfs_.push_back({vf, decltype(Vf::rows)(count), decltype(Vf::last_timestamps)(count)});
    }
  }

  std::vector<Engine> engines_;
  std::vector<Vf> vfs_;
};

}  // namespace zes::bench
