// What shim.h tells of how a card is shared and watched: profiles, entitlement and power states.
#include <array>

#include <zes/shim.h>

#include "api/canary.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

class Profiles : public Rig {
 protected:
  // Lets a second pass, and gives the active and the entitled microseconds in it.
  std::vector<double> use_of_ccs0(std::uint32_t function) {
    EXPECT_OK(get_entitlement(&card_address, function, ccs0, entitlement.get()));
    const auto before = *entitlement;
    mock.advance(1s);
    EXPECT_OK(get_entitlement(&card_address, function, ccs0, entitlement.get()));
    return {static_cast<double>(entitlement->active_us - before.active_us),
            static_cast<double>(entitlement->entitled_us - before.entitled_us)};
  }

  zes_shim_get_profile_fn get_profile =
      extension<zes_shim_get_profile_fn>(driver, "zesShimGetProfile");
  zes_shim_get_entitlement_fn get_entitlement =
      extension<zes_shim_get_entitlement_fn>(driver, "zesShimGetEntitlement");
  zes_shim_get_entitlements_fn get_entitlements =
      extension<zes_shim_get_entitlements_fn>(driver, "zesShimGetEntitlements");

  Sized<zes_shim_profile_t> profile;
  Sized<zes_shim_entitlement_t> entitlement;
};

TEST_F(Profiles, TellWhatIsKnownOfEachFunctionN9) {
  std::vector<std::tuple<std::string, std::uint64_t, std::uint64_t>> found;
  for (std::uint32_t function = 0; function <= card_vfs; ++function) {
    ASSERT_OK(get_profile(&card_address, function, profile.get()));
    found.emplace_back(profile->priority, profile->quantum_ms, profile->vram_quota_bytes);
  }
  constexpr auto unknown = ZES_SHIM_UNKNOWN;
  EXPECT_EQ(found, (decltype(found){{"high", 64, unknown},
                                    {"", 32, unknown},
                                    {"low", 32, 6ULL << 30},
                                    {"", unknown, unknown}}));
  ASSERT_OK(get_profile(&tiled_address, 0, profile.get()));
  EXPECT_EQ(profile->quantum_ms, 0) << "unlimited";
}

TEST_F(Profiles, NothingIsWrittenPastTheSizeOfAnOlderStruct) {
  profile->size = offsetof(zes_shim_profile_t, vram_quota_bytes);
  entitlement->size = offsetof(zes_shim_entitlement_t, entitled_us);
  ASSERT_OK(get_profile(&card_address, 2, profile.get()));
  ASSERT_OK(get_entitlement(&card_address, 2, ccs0, entitlement.get()));
  EXPECT_EQ(profile->quantum_ms, 32);
  EXPECT_EQ(entitlement->active_us, by_function(ccs0).at(2).activeTime);
  EXPECT_TRUE(untouched(profile->vram_quota_bytes) && untouched(entitlement->entitled_us));
}

TEST_F(Profiles, ALoneBusyVfUsesFourTimesItsEntitlementN1) {
  mock.set_vf_count(2);
  mock.set_load(1, "ccs0", 100);
  EXPECT_THAT(use_of_ccs0(0), are_about({0, 500'000}));
  EXPECT_THAT(use_of_ccs0(1), are_about({1'000'000, 250'000}));
  EXPECT_THAT(use_of_ccs0(2), are_about({0, 250'000}));
}

TEST_F(Profiles, OneCallGivesTheEntitlementsOfAllFunctions) {
  mock.set_vf_count(2);
  mock.set_load(1, "ccs0", 100);
  std::uint32_t count = 0;
  ASSERT_OK(get_entitlements(&card_address, ccs0, &count, nullptr));
  ASSERT_EQ(count, 3);
  std::vector<zes_shim_entitlement_t> before(count, {.size = sizeof before[0]});
  auto after = before;
  ASSERT_OK(get_entitlements(&card_address, ccs0, &count, before.data()));
  mock.advance(1s);
  ASSERT_OK(get_entitlements(&card_address, ccs0, &count, after.data()));
  std::vector<double> steps_us;
  for (std::uint32_t function = 0; function < count; ++function) {
    for (const auto time :
         {&zes_shim_entitlement_t::active_us, &zes_shim_entitlement_t::entitled_us})
      steps_us.push_back(static_cast<double>(after[function].*time - before[function].*time));
  }
  EXPECT_THAT(steps_us, are_about({0, 500'000, 1'000'000, 250'000, 0, 250'000}));
}

TEST_F(Profiles, ADisabledVfHasNoProfileAndItsEntitlementStandsStill) {
  mock.set_load(2, "ccs0", 50);
  use_of_ccs0(2);
  const auto enabled = *entitlement;
  mock.set_vf_count(0);
  EXPECT_EQ(get_profile(&card_address, 2, profile.get()), ZE_RESULT_ERROR_NOT_AVAILABLE);
  EXPECT_THAT(use_of_ccs0(0), are_about({0, 1'000'000}));
  EXPECT_THAT(use_of_ccs0(2), are_about({0, 0}));
  EXPECT_EQ(entitlement->entitled_us, enabled.entitled_us);
  mock.set_vf_count(2);
  EXPECT_THAT(use_of_ccs0(2), are_about({500'000, 250'000}));
}

TEST_F(Profiles, EntitlementFailsAsPerVfActivityDoesN9) {
  for (const auto& [fault, result] :
       {std::pair{ZES_MOCK_FAULT_DENIED, ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS},
        {ZES_MOCK_FAULT_NO_VF_COUNTERS, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE},
        {ZES_MOCK_FAULT_LOST, ZE_RESULT_ERROR_DEVICE_LOST}}) {
    mock.inject(fault);
    EXPECT_EQ(get_entitlement(&card_address, 1, ccs0, entitlement.get()), result);
    std::uint32_t count = 1;
    EXPECT_EQ(get_entitlements(&card_address, ccs0, &count, entitlement.get()), result);
    EXPECT_TRUE(untouched(entitlement->entitled_us));
    EXPECT_EQ(get_profile(&card_address, 1, profile.get()),
              fault == ZES_MOCK_FAULT_LOST ? result : ZE_RESULT_SUCCESS);
    mock.clear(fault);
  }
}

TEST_F(Profiles, BadArgumentsAreRefused) {
  const zes_pci_address_t nowhere{0, 4, 0, 0};
  EXPECT_THAT((std::array{get_profile(&nowhere, 0, profile.get()),
                          get_entitlement(&nowhere, 0, 0, entitlement.get()),
                          get_entitlement(&card_address, 0, card_engines, entitlement.get())}),
              testing::Each(ZE_RESULT_ERROR_INVALID_ARGUMENT));
  EXPECT_THAT(
      (std::array{get_profile(nullptr, 0, profile.get()), get_profile(&card_address, 0, nullptr),
                  get_entitlement(nullptr, 0, 0, entitlement.get()),
                  get_entitlement(&card_address, 0, 0, nullptr)}),
      testing::Each(ZE_RESULT_ERROR_INVALID_NULL_POINTER));
}

class States : public Rig {
 protected:
  zes_shim_device_t device() const {
    Sized<zes_shim_device_t> facts;
    EXPECT_OK(
        extension<zes_shim_get_device_fn>(driver, "zesShimGetDevice")(&card_address, facts.get()));
    return *facts;
  }
};

TEST_F(States, FollowTheDevice) {
  mock.set_vf_count(0);
  for (const auto& [fault, state] : {std::pair{ZES_MOCK_FAULT_ASLEEP, ZES_SHIM_STATE_ASLEEP},
                                     {ZES_MOCK_FAULT_UNOBSERVED, ZES_SHIM_STATE_UNOBSERVED},
                                     {ZES_MOCK_FAULT_LOST, ZES_SHIM_STATE_LOST}}) {
    mock.inject(fault);
    EXPECT_EQ(device().state, state);
    mock.clear(fault);
    EXPECT_EQ(device().state, ZES_SHIM_STATE_OBSERVED);
  }
}

TEST_F(States, SuspendedTimeCountsAsIdleN6) {
  mock.set_vf_count(0);
  mock.set_load(0, "ccs0", 40);
  mock.inject(ZES_MOCK_FAULT_ASLEEP);
  EXPECT_THAT(busy_us(ccs0, 5s), testing::ElementsAre(0));
  mock.clear(ZES_MOCK_FAULT_ASLEEP);
  EXPECT_THAT(busy_us(ccs0, 1s), are_about({400'000}));
}

TEST_F(States, UnobservedTimeAdvancesNeitherCounter) {
  mock.set_vf_count(0);
  mock.set_load(0, "ccs0", 40);
  const auto before = activity(engines[ccs0]);
  const auto device_before = device();

  mock.inject(ZES_MOCK_FAULT_UNOBSERVED);
  mock.advance(2s);
  const auto during = activity(engines[ccs0]);
  EXPECT_EQ(during.activeTime, before.activeTime);
  EXPECT_EQ(during.timestamp, before.timestamp);

  mock.advance(3s);
  mock.clear(ZES_MOCK_FAULT_UNOBSERVED);
  mock.advance(1s);
  const auto after = activity(engines[ccs0]);
  EXPECT_NEAR(static_cast<double>(after.activeTime - before.activeTime), 400'000, 2);
  EXPECT_EQ(after.timestamp - before.timestamp, 1'000'000);
  EXPECT_EQ(device().unobserved_us - device_before.unobserved_us, 5'000'000);
  EXPECT_EQ(device().discontinuities, device_before.discontinuities);
}

}  // namespace
}  // namespace zes::test
