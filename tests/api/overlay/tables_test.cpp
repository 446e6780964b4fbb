// The tables that the overlay fills, with no loader in between.
#include <cstdlib>
#include <set>

#include "api/canary.hpp"
#include "api/driver_tables.hpp"
#include "api/overlay/fake_vendor.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

using Slots = Guarded<const char*>;
constexpr std::size_t slots_room = fake::far_entry + 1;

ze_result_t fill_slots(const char* getter, std::uint32_t version, Slots& table) {
  setenv("ZES_SHIM_VENDOR", ZES_TEST_VENDOR, 1);
  return reinterpret_cast<ze_result_t (*)(std::uint32_t, void*)>(driver_symbol(getter))(
      version, table.get());
}

TEST(OverlayTables, EachGetterReachesTheVendorsOfItsName) {
  const std::set<std::string> routed{"zesGetEngineProcAddrTable",
                                     "zesGetVFManagementExpProcAddrTable"};
  for (const char* getter : {
#define TABLE(getter, type) #getter,
#include "tables.inc"
#undef TABLE
           "zerGetGlobalProcAddrTable"}) {
    SCOPED_TRACE(getter);
    Slots table{slots_room};
    ASSERT_OK(fill_slots(getter, fake::naming_version, table));
    // A newer entry of those two would be called with our handles.
    ASSERT_EQ(untouched(table[fake::far_entry]), routed.contains(getter));
    if (!routed.contains(getter)) {
      EXPECT_STREQ(table[fake::far_entry], getter);
    }
  }
}

TEST(OverlayTables, AGetterThatTheVendorLacksFillsNothing) {
  Slots table{0};
  EXPECT_OK(fill_slots("zeGetGraphProcAddrTable", ZE_MAKE_VERSION(1, 18), table));
}

TEST(OverlayTables, OlderOnesAreNotOverrun) {
  struct Size {
    const char* getter;
    std::uint32_t minor;
    std::size_t entries;
  };
  for (const auto& [getter, minor, entries] : {Size{"zesGetGlobalProcAddrTable", 4, 0},
                                               {"zesGetDriverProcAddrTable", 7, 3},
                                               {"zesGetDeviceProcAddrTable", 3, 25},
                                               {"zesGetDeviceExpProcAddrTable", 9, 2},
                                               {"zesGetEngineProcAddrTable", 6, 2},
                                               {"zesGetVFManagementExpProcAddrTable", 8, 0},
                                               {"zesGetVFManagementExpProcAddrTable", 9, 5},
                                               {"zesGetVFManagementExpProcAddrTable", 11, 8}}) {
    SCOPED_TRACE(getter);
    Slots table{slots_room};
    EXPECT_OK(fill_slots(getter, ZE_MAKE_VERSION(1, minor), table));
    for (auto i = entries; i < slots_room; ++i) EXPECT_TRUE(untouched(table[i])) << i;
  }
}

}  // namespace
}  // namespace zes::test
