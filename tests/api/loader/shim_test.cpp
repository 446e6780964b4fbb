// The functions of shim.h. fault_test.cpp has zesShimExplain's answers to faults.
#include <array>

#include <zes/shim.h>

#include "api/canary.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

class Shim : public Rig {
 protected:
  zes_shim_get_info_fn get_info = extension<zes_shim_get_info_fn>(driver, "zesShimGetInfo");
  zes_shim_get_device_fn get_device = extension<zes_shim_get_device_fn>(driver, "zesShimGetDevice");
  zes_shim_get_engine_fn get_engine = extension<zes_shim_get_engine_fn>(driver, "zesShimGetEngine");
  zes_shim_get_owner_fn get_owner = extension<zes_shim_get_owner_fn>(driver, "zesShimGetOwner");
  zes_shim_explain_fn explain = extension<zes_shim_explain_fn>(driver, "zesShimExplain");

  Sized<zes_shim_info_t> info;
  Sized<zes_shim_device_t> device;
  Sized<zes_shim_engine_t> engine;
  Sized<zes_shim_owner_t> owner;
  Sized<zes_shim_status_t> status;
};

TEST_F(Shim, AnUnknownFunctionIsNotFound) {
  void* address = nullptr;
  EXPECT_NE(zesDriverGetExtensionFunctionAddress(driver, "zesShimGet", &address),
            ZE_RESULT_SUCCESS);
  EXPECT_EQ(address, nullptr);
}

TEST_F(Shim, InfoLabelsTheMockAsSimulated) {
  ASSERT_OK(get_info(info.get()));
  EXPECT_STREQ(info->version, ZES_TEST_VERSION);
  EXPECT_STREQ(info->backend, "mock");
  EXPECT_EQ(info->simulated, 1);
}

TEST_F(Shim, NothingIsWrittenPastTheSizeOfAnOlderStruct) {
  Sized<zes_shim_info_t> older{offsetof(zes_shim_info_t, backend)};
  ASSERT_OK(get_info(older.get()));
  EXPECT_EQ(older->size, offsetof(zes_shim_info_t, backend));
  EXPECT_STREQ(older->version, ZES_TEST_VERSION);
  EXPECT_TRUE(untouched(older->backend) && untouched(older->simulated));
}

TEST_F(Shim, ANewerStructGetsTheFieldsThatWeKnow) {
  Guarded<zes_shim_info_t> newer{2};
  newer->size = 2 * sizeof(zes_shim_info_t);
  ASSERT_OK(get_info(newer.get()));
  EXPECT_STREQ(newer->backend, "mock");
}

TEST_F(Shim, DeviceCountsDiscontinuities) {
  ASSERT_OK(get_device(&card_address, device.get()));
  const auto before = device->discontinuities;
  mock.inject(ZES_MOCK_FAULT_JUMP, 60'000);
  mock.advance(1s);
  busy_us(ccs0, 1s);
  ASSERT_OK(get_device(&card_address, device.get()));
  EXPECT_EQ(device->discontinuities, before + 1);
}

TEST_F(Shim, DeviceAnswersWhileLost) {
  mock.inject(ZES_MOCK_FAULT_LOST);
  ASSERT_OK(get_device(&card_address, device.get()));
  EXPECT_STREQ(device->driver, "xe");
}

TEST_F(Shim, EnginesAreNamedInHandleOrderWithoutGroups) {
  std::vector<std::pair<std::uint32_t, std::string>> found;
  for (std::uint32_t index = 0; index < 4; ++index) {
    ASSERT_OK(get_engine(&tiled_address, index, engine.get()));
    found.emplace_back(engine->tile, engine->name);
  }
  EXPECT_EQ(found, (decltype(found){{0, "bcs0"}, {0, "ccs0"}, {1, "ccs0"}, {1, "ccs1"}}));
  EXPECT_EQ(get_engine(&tiled_address, 4, engine.get()), ZE_RESULT_ERROR_INVALID_ARGUMENT);
}

TEST_F(Shim, OwnerIsEmptyWhenNobodyHoldsTheFunction) {
  for (const std::uint32_t function : {0, 1}) {
    ASSERT_OK(get_owner(&card_address, function, owner.get()));
    EXPECT_STREQ(owner->kind, "");
    EXPECT_STREQ(owner->name, "");
  }
}

TEST_F(Shim, OwnerNameHasNoControlCharacters) {
  ASSERT_OK(get_owner(&card_address, 2, owner.get()));
  EXPECT_STREQ(owner->kind, "vm");
  EXPECT_THAT(owner->name, testing::AllOf(testing::StartsWith("bäu"), testing::EndsWith("-7"),
                                          testing::Not(testing::HasSubstr("\x1b"))));
}

TEST_F(Shim, OwnerOfADisabledVfIsNotAvailable) {
  mock.set_vf_count(1);
  EXPECT_EQ(get_owner(&card_address, 2, owner.get()), ZE_RESULT_ERROR_NOT_AVAILABLE);
}

TEST_F(Shim, ExplainingDevicesTakesNoAddress) {
  ASSERT_OK(explain(nullptr, ZES_SHIM_TOPIC_DEVICES, 0, status.get()));
  EXPECT_OK(status->result);
  EXPECT_STREQ(status->reason, "");
  EXPECT_STREQ(status->remedy, "");
}

TEST_F(Shim, UnknownAddressesAndTopicsAreInvalid) {
  // The second would be the card's if it were cut to the width of a PCI bus number.
  for (const zes_pci_address_t address : {zes_pci_address_t{0, 4, 0, 0}, {0, 0x103, 0, 0}}) {
    EXPECT_THAT(
        (std::array{get_device(&address, device.get()), get_engine(&address, 0, engine.get()),
                    get_owner(&address, 0, owner.get()),
                    explain(&address, ZES_SHIM_TOPIC_VF_ACTIVITY, 0, status.get())}),
        testing::Each(ZE_RESULT_ERROR_INVALID_ARGUMENT));
  }
  EXPECT_EQ(explain(&card_address, ZES_SHIM_TOPIC_FORCE_UINT32, 0, status.get()),
            ZE_RESULT_ERROR_INVALID_ARGUMENT);
}

TEST_F(Shim, NullPointersAreRefused) {
  constexpr auto topic = ZES_SHIM_TOPIC_ENGINE_ACTIVITY;
  EXPECT_THAT(
      (std::array{get_info(nullptr), get_device(nullptr, device.get()),
                  get_device(&card_address, nullptr), get_engine(nullptr, 0, engine.get()),
                  get_engine(&card_address, 0, nullptr), get_owner(nullptr, 0, owner.get()),
                  get_owner(&card_address, 0, nullptr), explain(nullptr, topic, 0, status.get()),
                  explain(&card_address, topic, 0, nullptr)}),
      testing::Each(ZE_RESULT_ERROR_INVALID_NULL_POINTER));
}

}  // namespace
}  // namespace zes::test
