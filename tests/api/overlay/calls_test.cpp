// A program's calls through the loader, with the mock over the fake vendor.
#include <dlfcn.h>

#include <cstdlib>

#include <zes/shim.h>

#include "api/canary.hpp"
#include "api/overlay/fake_vendor.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

using testing::ElementsAre;

constexpr auto unsupported = ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
constexpr auto decode = ZES_ENGINE_GROUP_MEDIA_DECODE_SINGLE;
constexpr auto encode = ZES_ENGINE_GROUP_MEDIA_ENCODE_SINGLE;
constexpr std::uint32_t card_views = 4;

// Compute starts first: the other order breaks cast handles on old loaders, with any driver.
ze_driver_handle_t open_core_driver() {
  select_scenario();
  setenv("ZES_SHIM_VENDOR", ZES_TEST_VENDOR, 1);
  EXPECT_OK(zeInit(0));
  std::uint32_t count = 1;
  ze_driver_handle_t driver = nullptr;
  EXPECT_OK(zeDriverGet(&count, &driver));
  return driver;
}

zes_engine_group_t type_of(zes_engine_handle_t engine) {
  zes_engine_properties_t properties{.stype = ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES};
  EXPECT_OK(zesEngineGetProperties(engine, &properties));
  return properties.type;
}

class Overlay : public testing::Test {
 protected:
  void SetUp() override {
    const auto devices = list(zesDeviceGet, driver);
    ASSERT_EQ(devices.size(), 2);
    card = devices[0];
    stranger = devices[1];
    mock.use_manual_clock();
    engines = list(zesDeviceEnumEngineGroups, card);
    ASSERT_EQ(engines.size(), card_handles + card_views);
  }
  void TearDown() override { mock.restore(); }

  // Lets a second pass, and gives the microseconds that each function was busy in it.
  std::vector<double> busy_us(zes_engine_handle_t engine) const {
    const auto before = list(zesEngineGetActivityExt, engine);
    mock.advance(1s);
    const auto after = list(zesEngineGetActivityExt, engine);
    std::vector<double> busy;
    busy.reserve(after.size());
    for (std::size_t i = 0; i < after.size(); ++i) {
      busy.push_back(static_cast<double>(after[i].activeTime - before.at(i).activeTime));
    }
    return busy;
  }

  ze_driver_handle_t core_driver = open_core_driver();
  zes_driver_handle_t driver = open_driver();
  MockControl mock{driver};
  zes_device_handle_t card = nullptr;
  zes_device_handle_t stranger = nullptr;
  std::vector<zes_engine_handle_t> engines;
};

TEST_F(Overlay, ShowsOneDriverWithTheVendorsAnswers) {
  std::uint32_t drivers = 0;
  EXPECT_OK(zesDriverGet(&drivers, nullptr));
  EXPECT_EQ(drivers, 1);
  zes_device_properties_t properties{.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  EXPECT_OK(zesDeviceGetProperties(card, &properties));
  EXPECT_STREQ(properties.modelName, fake::name);

  ze_driver_properties_t core{.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
  EXPECT_OK(zeDriverGetProperties(core_driver, &core));
  EXPECT_EQ(core.driverVersion, fake::figure);
  ze_device_compute_properties_t compute{.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  EXPECT_OK(zeDeviceGetComputeProperties(list(zeDeviceGet, core_driver).at(0), &compute));
  EXPECT_EQ(compute.maxTotalGroupSize, fake::figure);
}

TEST_F(Overlay, ForwardsACallThatIsNewerThanOurHeaders) {
  void* call = dlsym(RTLD_DEFAULT, "zerGetLastErrorDescription");
  if (call == nullptr) GTEST_SKIP() << "this loader is no newer than they are";
  const char* text = nullptr;
  EXPECT_OK(reinterpret_cast<ze_result_t (*)(const char**)>(call)(&text));
  EXPECT_STREQ(text, fake::name);
}

TEST_F(Overlay, AMatchedDeviceHasOurEnginesAndVfs) {
  mock.set_load(2, "ccs0", 40);
  EXPECT_THAT(busy_us(engines[ccs0]), are_about({0, 0, 400'000, 0}));
  EXPECT_EQ(list(zesDeviceEnumEngineGroups, card), engines);

  const auto vfs = list(zesDeviceEnumEnabledVFExp, card);
  ASSERT_EQ(vfs.size(), card_vfs);
  zes_vf_exp2_capabilities_t capabilities{.stype = ZES_STRUCTURE_TYPE_VF_EXP2_CAPABILITIES};
  EXPECT_OK(zesVFManagementGetVFCapabilitiesExp2(vfs[1], &capabilities));
  EXPECT_EQ(capabilities.vfID, 2);
  EXPECT_EQ(list(zesVFManagementGetVFMemoryUtilizationExp2, vfs[1]).at(0).vfMemUtilized,
            5120ULL << 20);

  mock.set_vf_count(1);
  mock.advance(2s);
  EXPECT_THAT(list(zesDeviceEnumEnabledVFExp, card), ElementsAre(vfs[0]));
}

TEST_F(Overlay, AnUnmatchedDeviceKeepsTheVendors) {
  const auto its_engines = list(zesDeviceEnumEngineGroups, stranger);
  ASSERT_EQ(its_engines.size(), 1);
  EXPECT_EQ(activity(its_engines[0]).activeTime, fake::figure);
  std::uint32_t count = 0;
  EXPECT_EQ(zesEngineGetActivityExt(its_engines[0], &count, nullptr), unsupported);
  zes_engine_properties_t properties{.stype = ZES_STRUCTURE_TYPE_ENGINE_PROPERTIES};
  EXPECT_EQ(zesEngineGetProperties(its_engines[0], &properties), unsupported);

  const auto vfs = list(zesDeviceEnumEnabledVFExp, stranger);
  ASSERT_EQ(vfs.size(), 1);
  const auto rows = list(zesVFManagementGetVFEngineUtilizationExp2, vfs[0]);
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0].activeCounterValue, fake::figure);
}

TEST_F(Overlay, CoreDevicesAndSubDevicesCanBeCastToSysman) {
  const auto core_devices = list(zeDeviceGet, core_driver);
  ASSERT_EQ(core_devices.size(), 2);
  mock.set_load(1, "rcs0", 25);
  for (auto* device : {core_devices[0], list(zeDeviceGetSubDevices, core_devices[0]).at(0)}) {
    const auto its_engines = list(zesDeviceEnumEngineGroups, device);
    ASSERT_EQ(its_engines.size(), engines.size());
    EXPECT_THAT(busy_us(its_engines[rcs0]), are_about({0, 250'000, 0, 0}));
  }
  EXPECT_EQ(list(zesDeviceEnumEngineGroups, core_devices[1]).size(), 1);
}

// The fake vendor aborts on a handle that is not its own.
TEST_F(Overlay, CallsThatOnlyTheVendorHasNeverGetOurHandles) {
  for (const auto& [device, result] :
       {std::pair{card, unsupported}, {stranger, ZE_RESULT_SUCCESS}}) {
    auto* vf = list(zesDeviceEnumEnabledVFExp, device).at(0);
    zes_vf_exp_properties_t properties{};
    zes_vf_exp_capabilities_t capabilities{};
    std::uint32_t count = 0;
    EXPECT_EQ(zesVFManagementGetVFPropertiesExp(vf, &properties), result);
    EXPECT_EQ(zesVFManagementGetVFCapabilitiesExp(vf, &capabilities), result);
    EXPECT_EQ(zesVFManagementGetVFMemoryUtilizationExp(vf, &count, nullptr), result);
    EXPECT_EQ(zesVFManagementGetVFEngineUtilizationExp(vf, &count, nullptr), result);
    EXPECT_EQ(zesVFManagementSetVFTelemetryModeExp(vf, 0, true), result);
    EXPECT_EQ(zesVFManagementSetVFTelemetrySamplingIntervalExp(vf, 0, 1), result);
  }
}

TEST_F(Overlay, MediaViewsComeLastAndStayOutOfTheMeans) {
  mock.set_load(1, "vcs1", 60);
  const auto* views = &engines[card_handles];
  EXPECT_THAT(
      (std::vector{type_of(views[0]), type_of(views[1]), type_of(views[2]), type_of(views[3])}),
      ElementsAre(decode, encode, decode, encode));
  for (std::uint32_t view = 0; view < card_views; ++view) {
    EXPECT_THAT(busy_us(views[view]), are_about({0, view < 2 ? 0.0 : 600'000, 0, 0}));
  }
  EXPECT_EQ(type_of(engines[vcs1]), ZES_ENGINE_GROUP_MEDIA_CODEC_SINGLE);
  EXPECT_THAT(busy_us(engines[media_all]), are_about({0, 200'000, 0, 0}));
  EXPECT_THAT(busy_us(engines[all_engines]), are_about({0, 100'000, 0, 0}));
}

TEST_F(Overlay, VfRowsAreThePhysicalEnginesAndThenTheViews) {
  mock.set_load(1, "vcs1", 60);
  auto* vf = list(zesDeviceEnumEnabledVFExp, card).at(0);
  const auto before = list(zesVFManagementGetVFEngineUtilizationExp2, vf);
  mock.advance(1s);
  const auto after = list(zesVFManagementGetVFEngineUtilizationExp2, vf);
  ASSERT_EQ(after.size(), card_engines + card_views);

  std::vector<double> busy;
  for (std::uint32_t row = 0; row < after.size(); ++row) {
    const auto handle = row < card_engines ? row : row - card_engines + card_handles;
    EXPECT_EQ(after[row].vfEngineType, type_of(engines[handle]));
    EXPECT_EQ(after[row].samplingCounterValue - before[row].samplingCounterValue, 1'000'000);
    busy.push_back(
        static_cast<double>(after[row].activeCounterValue - before[row].activeCounterValue));
  }
  EXPECT_THAT(busy, are_about({0, 0, 0, 600'000, 0, 0, 0, 0, 600'000, 600'000}));

  const auto get_engine = extension<zes_shim_get_engine_fn>(driver, "zesShimGetEngine");
  zes_shim_engine_t engine{.size = sizeof engine};
  EXPECT_OK(get_engine(&card_address, vcs1, &engine));
  EXPECT_STREQ(engine.name, "vcs1");
  EXPECT_EQ(get_engine(&card_address, card_engines, &engine), ZE_RESULT_ERROR_INVALID_ARGUMENT);
}

template <typename Handle, typename T>
void expect_any_room_is_kept(ze_result_t (*call)(Handle, std::uint32_t*, T*), Handle handle,
                             std::uint32_t total) {
  for (std::uint32_t room = 1; room <= total + 1; ++room) {
    Guarded<T> items{std::min(room, total)};
    std::uint32_t count = room;
    EXPECT_OK(call(handle, &count, items.get()));
    EXPECT_EQ(count, std::min(room, total));
    EXPECT_FALSE(untouched(items[count - 1]));
  }
}

TEST_F(Overlay, ListsFillShortAndLongArrays) {
  expect_any_room_is_kept(zesDeviceEnumEngineGroups, card, card_handles + card_views);
  expect_any_room_is_kept(zesDriverGetExtensionProperties, driver, 3);
  expect_any_room_is_kept(zesVFManagementGetVFEngineUtilizationExp2,
                          list(zesDeviceEnumEnabledVFExp, card).at(0), card_engines + card_views);
}

TEST_F(Overlay, ExtensionsAndTheirFunctionsAreThoseOfBoth) {
  using testing::Pair;
  std::vector<std::pair<std::string, std::uint32_t>> listed;
  for (const auto& one : list(zesDriverGetExtensionProperties, driver)) {
    listed.emplace_back(one.name, one.version);
  }
  EXPECT_THAT(listed,
              ElementsAre(Pair(ZES_VIRTUAL_FUNCTION_MANAGEMENT_EXP_NAME, ZE_MAKE_VERSION(1, 2)),
                          Pair(fake::extension_name, fake::figure),
                          Pair(ZES_ENGINE_ACTIVITY_EXT_NAME, ZE_MAKE_VERSION(1, 0))));

  EXPECT_EQ(extension<std::uint32_t (*)()>(driver, fake::function_name)(), fake::figure);
  void* function = nullptr;
  EXPECT_EQ(zesDriverGetExtensionFunctionAddress(driver, "zesUnknown", &function),
            ZE_RESULT_ERROR_INVALID_ARGUMENT);
}

}  // namespace
}  // namespace zes::test
