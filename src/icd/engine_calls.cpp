#include "icd/abi.hpp"
#include "icd/chain.hpp"
#include "icd/entry.hpp"
#include "icd/tables.hpp"

namespace zes::icd {
namespace {

Result<> get_engine_properties(const Engine& engine, zes_engine_properties_t& properties) {
  auto link = find_in_chain<zes_engine_ext_properties_t>(
      properties, ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES, ZES_STRUCTURE_TYPE_ENGINE_EXT_PROPERTIES);
  if (!link) return fail(std::move(link.error()));

  if (auto* extension = *link) {
    auto vfs = engine.binding().enabled_vfs();
    if (!vfs) return fail(std::move(vfs.error()));
    extension->countOfVirtualFunctionInstance = *vfs;
  }
  properties.type = engine.type();
  properties.onSubdevice = engine.on_subdevice();
  properties.subdeviceId = engine.tile();
  return {};
}

Result<> get_activity(const Engine& engine, zes_engine_stats_t& stats) {
  return engine.meter().use_ledger(Meter::Detail::engines,
                                   [&](const Ledger& ledger, auto& /*turn*/) {
                                     stats = engine.activity(ledger);
                                     return Result<>{};
                                   });
}

Result<> get_activity_by_function(const Engine& engine, uint32_t& count, zes_engine_stats_t* out) {
  if (asks_for_count(count, out)) {
    return engine.meter().count_functions().map([&](uint32_t functions) { count = functions; });
  }
  return engine.meter().use_ledger(Meter::Detail::functions, [&](const Ledger& ledger, auto& turn) {
    return count_or_fill(count, out, turn.vfs + 1, [&](auto& stats, uint32_t function) {
      stats = engine.activity(ledger, function);
    });
  });
}

}  // namespace

void fill_table(zes_engine_dditable_t& table, Version version) {
  table.pfnGetProperties = Entry<get_engine_properties>::call;
  table.pfnGetActivity = Entry<get_activity>::hot_call;
  if (version < ZE_API_VERSION_1_7) return;
  table.pfnGetActivityExt = Entry<get_activity_by_function>::call;
}

}  // namespace zes::icd
