// Engine handles, and pNext chains.
#include <optional>

#include "api/canary.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

using TypeAndTile = std::pair<zes_engine_group_t, std::optional<std::uint32_t>>;

std::vector<TypeAndTile> types_and_tiles(zes_device_handle_t device) {
  std::vector<TypeAndTile> found;
  for (auto* engine : list(zesDeviceEnumEngineGroups, device)) {
    Chained<zes_engine_properties_t> properties{ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES};
    EXPECT_OK(zesEngineGetProperties(engine, properties.get()));
    found.emplace_back(properties->type, std::nullopt);
    if (properties->onSubdevice) found.back().second = properties->subdeviceId;
  }
  return found;
}

using Engines = Rig;

TEST_F(Engines, AreOrderedByClassAndThenComeTheGroups) {
  const std::vector<TypeAndTile> expected{
      {ZES_ENGINE_GROUP_RENDER_SINGLE, {}},
      {ZES_ENGINE_GROUP_COPY_SINGLE, {}},
      {ZES_ENGINE_GROUP_MEDIA_CODEC_SINGLE, {}},
      {ZES_ENGINE_GROUP_MEDIA_CODEC_SINGLE, {}},
      {ZES_ENGINE_GROUP_MEDIA_ENHANCEMENT_SINGLE, {}},
      {ZES_ENGINE_GROUP_COMPUTE_SINGLE, {}},
      {ZES_ENGINE_GROUP_RENDER_ALL, {}},
      {ZES_ENGINE_GROUP_COPY_ALL, {}},
      {ZES_ENGINE_GROUP_COMPUTE_ALL, {}},
      {ZES_ENGINE_GROUP_MEDIA_ALL, {}},
      {ZES_ENGINE_GROUP_ALL, {}},
  };
  EXPECT_EQ(types_and_tiles(card), expected);
}

TEST_F(Engines, EachTileHasTheGroupsThatHaveMembers) {
  const std::vector<TypeAndTile> expected{
      {ZES_ENGINE_GROUP_COPY_SINGLE, 0},
      {ZES_ENGINE_GROUP_COMPUTE_SINGLE, 0},
      {ZES_ENGINE_GROUP_COMPUTE_SINGLE, 1},
      {ZES_ENGINE_GROUP_COMPUTE_SINGLE, 1},
      {ZES_ENGINE_GROUP_COPY_ALL, 0},
      {ZES_ENGINE_GROUP_COMPUTE_ALL, 0},
      {ZES_ENGINE_GROUP_ALL, 0},
      {ZES_ENGINE_GROUP_COMPUTE_ALL, 1},
      {ZES_ENGINE_GROUP_ALL, 1},
  };
  EXPECT_EQ(types_and_tiles(devices[tiled_device]), expected);
}

TEST_F(Engines, KeepTheirHandlesThroughAChangeOfVfCount) {
  mock.set_vf_count(1);
  EXPECT_EQ(list(zesDeviceEnumEngineGroups, card), engines);
}

TEST_F(Engines, CountEnabledVfsThoughAllAreIdleN2) {
  for (const std::uint32_t enabled : {card_vfs, 0U, 63U}) {
    mock.set_vf_count(enabled);
    for (auto* engine : engines) {
      Chained<zes_engine_ext_properties_t> extension{ZES_STRUCTURE_TYPE_ENGINE_EXT_PROPERTIES};
      Chained<zes_engine_properties_t> properties{ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES,
                                                  extension.get()};
      ASSERT_OK(zesEngineGetProperties(engine, properties.get()));
      EXPECT_EQ(extension->countOfVirtualFunctionInstance, enabled);
    }
  }
}

// A struct of some later version of the specification.
struct Unknown {
  static constexpr std::uint32_t type = 0x7abc;

  std::uint32_t stype;
  void* pNext;
  std::uint64_t payload[4];
};

class Chains : public Rig {
 protected:
  // chain_test.cpp has what happens under a wrong stype.
  ze_result_t get_engine_properties(void* chain) {
    Chained<zes_engine_properties_t> properties{ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES, chain};
    return zesEngineGetProperties(engines[ccs0], properties.get());
  }

  ze_result_t get_device_properties(void* chain) {
    Chained<zes_device_properties_t> properties{ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES, chain};
    return zesDeviceGetProperties(card, properties.get());
  }

  // `count` unknown structs that lead to `end`.
  void* lead_to(void* end, std::size_t count) {
    links_.assign(count, {.stype = Unknown::type});
    for (auto& link : links_) link.pNext = std::exchange(end, &link);
    return end;
  }

 private:
  std::vector<Unknown> links_;
};

TEST_F(Chains, EngineChainEndsAtTheExtensionWhoseNextMayBeGarbage) {
  Chained<zes_engine_ext_properties_t> extension{ZES_STRUCTURE_TYPE_ENGINE_EXT_PROPERTIES,
                                                 wild_pointer()};
  ASSERT_OK(get_engine_properties(extension.get()));
  EXPECT_EQ(extension->countOfVirtualFunctionInstance, card_vfs);
}

TEST_F(Chains, EngineExtensionIsFoundBetweenUnknownStructs) {
  Chained<Unknown> last{Unknown::type};
  Chained<zes_engine_ext_properties_t> extension{ZES_STRUCTURE_TYPE_ENGINE_EXT_PROPERTIES,
                                                 last.get()};
  Chained<Unknown> first{Unknown::type, extension.get()};
  ASSERT_OK(get_engine_properties(first.get()));
  EXPECT_EQ(extension->countOfVirtualFunctionInstance, card_vfs);
  EXPECT_TRUE(untouched(first->payload) && untouched(last->payload));
}

TEST_F(Chains, DeviceExtensionIsFoundBetweenUnknownStructs) {
  Chained<Unknown> last{Unknown::type};
  Chained<zes_device_ext_properties_t> extension{ZES_STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES,
                                                 last.get()};
  Chained<Unknown> first{Unknown::type, extension.get()};
  ASSERT_OK(get_device_properties(first.get()));
  EXPECT_EQ(extension->type, ZES_DEVICE_TYPE_GPU);
  EXPECT_TRUE(untouched(first->payload) && untouched(last->payload));
}

TEST_F(Chains, AnotherCallsExtensionIsUnknown) {
  Chained<zes_engine_ext_properties_t> extension{ZES_STRUCTURE_TYPE_ENGINE_EXT_PROPERTIES};
  ASSERT_OK(get_device_properties(extension.get()));
  EXPECT_TRUE(untouched(extension->countOfVirtualFunctionInstance));
}

TEST_F(Chains, MayHave64LinksAndNoMore) {
  Chained<zes_engine_ext_properties_t> extension{ZES_STRUCTURE_TYPE_ENGINE_EXT_PROPERTIES};
  EXPECT_EQ(get_engine_properties(lead_to(extension.get(), 64)), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  EXPECT_OK(get_engine_properties(lead_to(extension.get(), 63)));
  EXPECT_EQ(extension->countOfVirtualFunctionInstance, card_vfs);

  EXPECT_OK(get_device_properties(lead_to(nullptr, 64)));
  EXPECT_EQ(get_device_properties(lead_to(nullptr, 65)), ZE_RESULT_ERROR_INVALID_ARGUMENT);
}

TEST_F(Chains, ALoopIsRefused) {
  Unknown loop{.stype = Unknown::type, .pNext = &loop};
  EXPECT_EQ(get_engine_properties(&loop), ZE_RESULT_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(get_device_properties(&loop), ZE_RESULT_ERROR_INVALID_ARGUMENT);
}

TEST_F(Chains, ACallThatKnowsNoExtensionNeverReadsNext) {
  Chained<zes_pci_properties_t> pci{0, wild_pointer()};
  EXPECT_OK(zesDevicePciGetProperties(card, pci.get()));
  Chained<zes_vf_exp2_capabilities_t> capabilities{0, wild_pointer()};
  EXPECT_OK(zesVFManagementGetVFCapabilitiesExp2(vfs[0], capabilities.get()));
}

}  // namespace
}  // namespace zes::test
