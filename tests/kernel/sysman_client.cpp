// A Sysman program that prints how many perf descriptors it holds after each stage of its work.

#include <level_zero/zes_api.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <vector>

namespace {

void check(ze_result_t result) {
  if (result == ZE_RESULT_SUCCESS) return;
  std::fprintf(stderr, "a Sysman call gave %#x\n", static_cast<unsigned>(result));
  std::exit(1);
}

template <typename Item, typename Call, typename... Parent>
std::vector<Item> list(Call call, Parent... parent) {
  std::uint32_t count = 0;
  check(call(parent..., &count, nullptr));
  std::vector<Item> items(count);
  check(call(parent..., &count, items.data()));
  return items;
}

void report(const char* stage) {
  namespace fs = std::filesystem;
  int count = 0;
  for (const auto& entry : fs::directory_iterator{"/proc/self/fd"}) {
    if (fs::read_symlink(entry) == "anon_inode:[perf_event]") ++count;
  }
  std::printf("%s: %d\n", stage, count);
}

void read_every_handle(zes_device_handle_t device) {
  for (auto* engine : list<zes_engine_handle_t>(zesDeviceEnumEngineGroups, device)) {
    zes_engine_stats_t stats{};
    check(zesEngineGetActivity(engine, &stats));
    list<zes_engine_stats_t>(zesEngineGetActivityExt, engine);
  }
  for (auto* vf : list<zes_vf_handle_t>(zesDeviceEnumEnabledVFExp, device)) {
    list<zes_vf_util_engine_exp2_t>(zesVFManagementGetVFEngineUtilizationExp2, vf);
  }
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the test sees the abort.
int main() {
  check(zesInit(0));
  auto* driver = list<zes_driver_handle_t>(zesDriverGet).at(0);
  auto* device = list<zes_device_handle_t>(zesDeviceGet, driver).at(0);
  const auto engines = list<zes_engine_handle_t>(zesDeviceEnumEngineGroups, device);
  for (auto* engine : engines) {
    zes_engine_ext_properties_t extension{.stype = ZES_STRUCTURE_TYPE_ENGINE_EXT_PROPERTIES};
    zes_engine_properties_t properties{ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES, &extension};
    check(zesEngineGetProperties(engine, &properties));
  }
  list<zes_vf_handle_t>(zesDeviceEnumEnabledVFExp, device);
  report("enumerated");

  zes_engine_stats_t stats{};
  check(zesEngineGetActivity(engines.at(0), &stats));
  report("read one handle");

  read_every_handle(device);
  report("read every handle");
}
