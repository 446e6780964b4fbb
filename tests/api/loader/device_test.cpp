#include <array>

#include "api/canary.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

using testing::ElementsAreArray;
using Uuid = std::array<std::uint8_t, ZES_MAX_UUID_SIZE>;

// Intel's layout: little-endian vendor, device, revision and domain; bus, device and function; four
// zeros; then 0 for the device, or the tile + 1.
constexpr Uuid tiled_uuid(std::uint8_t last) {
  return {0x86, 0x80, 0xd5, 0x0b, 0, 0, 0x02, 0x01, 0x9a, 0, 0, 0, 0, 0, 0, last};
}

zes_uuid_t to_zes(const Uuid& bytes) {
  zes_uuid_t uuid{};
  std::ranges::copy(bytes, uuid.id);
  return uuid;
}

using Devices = Rig;

TEST_F(Devices, AreOrderedByPciAddress) {
  std::vector<std::array<std::uint32_t, 4>> addresses;
  for (auto* device : devices) {
    Chained<zes_pci_properties_t> pci{ZES_STRUCTURE_TYPE_PCI_PROPERTIES};
    ASSERT_OK(zesDevicePciGetProperties(device, pci.get()));
    addresses.push_back(
        {pci->address.domain, pci->address.bus, pci->address.device, pci->address.function});
  }
  EXPECT_EQ(addresses, (decltype(addresses){{0, 0, 2, 0}, {0, 3, 0, 0}, {0x102, 0x9a, 0, 0}}));
}

TEST_F(Devices, KeepTheirHandles) {
  mock.advance(1s);
  EXPECT_EQ(open_driver(), driver);
  EXPECT_EQ(list(zesDeviceGet, driver), devices);
}

TEST_F(Devices, PciPropertiesClaimNoCounters) {
  Chained<zes_pci_properties_t> pci{ZES_STRUCTURE_TYPE_PCI_PROPERTIES};
  ASSERT_OK(zesDevicePciGetProperties(devices[small_device], pci.get()));
  EXPECT_EQ(pci->haveBandwidthCounters, 0);
  EXPECT_EQ(pci->havePacketCounters, 0);
  EXPECT_EQ(pci->haveReplayCounters, 0);
}

TEST_F(Devices, PropertiesTellIdsTilesAndUuid) {
  Chained<zes_device_ext_properties_t> extension{ZES_STRUCTURE_TYPE_DEVICE_EXT_PROPERTIES};
  Chained<zes_device_properties_t> properties{ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES,
                                              extension.get()};
  ASSERT_OK(zesDeviceGetProperties(devices[tiled_device], properties.get()));
  EXPECT_EQ(properties->core.type, ZE_DEVICE_TYPE_GPU);
  EXPECT_EQ(properties->core.vendorId, 0x8086);
  EXPECT_EQ(properties->core.deviceId, 0x0bd5);
  EXPECT_EQ(properties->core.flags, 0);
  EXPECT_THAT(properties->core.uuid.id, ElementsAreArray(tiled_uuid(0)));
  EXPECT_EQ(properties->numSubdevices, 2);
  EXPECT_TRUE(untouched(properties->core.stype) && untouched(properties->core.pNext));
  EXPECT_EQ(extension->type, ZES_DEVICE_TYPE_GPU);
  EXPECT_EQ(extension->flags, 0);
  EXPECT_THAT(extension->uuid.id, ElementsAreArray(tiled_uuid(0)));
}

TEST_F(Devices, PropertiesOfAnUnknownSingleTileCard) {
  Chained<zes_device_properties_t> properties{ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  ASSERT_OK(zesDeviceGetProperties(devices[small_device], properties.get()));
  EXPECT_STREQ(properties->core.name, "Intel GPU [8086:fffd]");
  EXPECT_STREQ(properties->modelName, "Intel GPU [8086:fffd]");
  EXPECT_EQ(properties->numSubdevices, 0);
  for (const auto* text :
       {&properties->serialNumber, &properties->boardNumber, &properties->brandName,
        &properties->vendorName, &properties->driverVersion}) {
    EXPECT_THAT(*text, testing::Contains('\0'));
  }
}

TEST_F(Devices, SubDevicesAreTiles) {
  const auto tiles = list(zesDeviceGetSubDevicePropertiesExp, devices[tiled_device]);
  ASSERT_EQ(tiles.size(), 2);
  EXPECT_EQ(tiles[0].subdeviceId, 0);
  EXPECT_THAT(tiles[0].uuid.id, ElementsAreArray(tiled_uuid(1)));
  EXPECT_EQ(tiles[1].subdeviceId, 1);
  EXPECT_THAT(tiles[1].uuid.id, ElementsAreArray(tiled_uuid(2)));
}

TEST_F(Devices, ByUuidFindsTheDeviceAndEachTile) {
  for (std::uint8_t last = 0; last <= 2; ++last) {
    Guarded<zes_device_handle_t> found;
    Guarded<ze_bool_t> on_tile;
    Guarded<std::uint32_t> tile;
    ASSERT_OK(zesDriverGetDeviceByUuidExp(driver, to_zes(tiled_uuid(last)), found.get(),
                                          on_tile.get(), tile.get()));
    EXPECT_EQ(*found, devices[tiled_device]);
    EXPECT_EQ(*on_tile, last > 0);
    if (last == 0) continue;
    EXPECT_EQ(*tile, last - 1);
  }
}

TEST_F(Devices, ByUuidRefusesWhatIsNotThere) {
  zes_device_handle_t found = nullptr;
  ze_bool_t on_tile = 0;
  std::uint32_t tile = 0;
  for (const Uuid& uuid : {Uuid{}, tiled_uuid(3)}) {
    EXPECT_EQ(zesDriverGetDeviceByUuidExp(driver, to_zes(uuid), &found, &on_tile, &tile),
              ZE_RESULT_ERROR_INVALID_ARGUMENT);
  }
}

TEST_F(Devices, NullPointersAreRefused) {
  zes_device_handle_t found = nullptr;
  ze_bool_t on_tile = 0;
  std::uint32_t tile = 0;
  void* function = nullptr;
  const zes_uuid_t uuid = to_zes(tiled_uuid(0));
  EXPECT_THAT(
      (std::array{zesDeviceGetProperties(card, nullptr), zesDevicePciGetProperties(card, nullptr),
                  zesDriverGetDeviceByUuidExp(driver, uuid, nullptr, &on_tile, &tile),
                  zesDriverGetDeviceByUuidExp(driver, uuid, &found, nullptr, &tile),
                  zesDriverGetDeviceByUuidExp(driver, uuid, &found, &on_tile, nullptr),
                  zesDriverGetExtensionFunctionAddress(driver, nullptr, &function),
                  zesDriverGetExtensionFunctionAddress(driver, "zesShimGetInfo", nullptr),
                  zesEngineGetProperties(engines[ccs0], nullptr),
                  zesEngineGetActivity(engines[ccs0], nullptr),
                  zesVFManagementGetVFCapabilitiesExp2(vfs[0], nullptr)}),
      testing::Each(ZE_RESULT_ERROR_INVALID_NULL_POINTER));
}

TEST_F(Devices, DriverListsItsExtensions) {
  std::vector<std::pair<std::string, std::uint32_t>> found;
  for (const auto& item : list(zesDriverGetExtensionProperties, driver)) {
    found.emplace_back(item.name, item.version);
  }
  EXPECT_THAT(found, testing::IsSupersetOf(decltype(found){
                         {"ZES_extension_engine_activity", ZE_MAKE_VERSION(1, 0)},
                         {"ZES_experimental_virtual_function_management", ZE_MAKE_VERSION(1, 2)}}));
}

TEST_F(Devices, AnUnimplementedCallIsUnsupportedInEveryLoaderMode) {
  EXPECT_EQ(zesDeviceReset(card, 0), ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}

}  // namespace
}  // namespace zes::test
