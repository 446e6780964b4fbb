#include "device/pci_names.hpp"

#include <gtest/gtest.h>

#include "support/temp_dir.hpp"

namespace zes::test {
namespace {

#ifdef ZES_SHIM_LIBPCI
TEST(PciNames, GivesTheProductRatherThanTheChip) {
  const TempDir dir;
  const auto ids = dir.write("pci.ids",
                             "8086  Intel\n\t56a0  DG2 [Arc A770]\n\t56c0  Flex 170\n\te212  "
                             "Battlemage G21 [Intel Graphics]\n");
  EXPECT_EQ(device_name(0x8086, 0xe212, ids.c_str()), "Arc Pro B50");
  EXPECT_EQ(device_name(0x8086, 0x56a0, ids.c_str()), "Arc A770");
  EXPECT_EQ(device_name(0x8086, 0x56c0, ids.c_str()), "Flex 170");
}
#endif

TEST(PciNames, OldDamagedOrMissingDatabaseFallsBackToTheIds) {
  const TempDir dir;
  for (const auto& ids :
       {dir.write("old", "8086  Intel\n\t56a0  DG2\n"),
        dir.write("damaged", "8086  Intel\n\t\t\t\t?\n"), std::string{"/missing"}}) {
    EXPECT_EQ(device_name(0x8086, 0xe20b, ids.c_str()), "Intel GPU [8086:e20b]") << ids;
    EXPECT_EQ(device_name(0x8086, 0xe211, ids.c_str()), "Arc Pro B60") << ids;
  }
}

}  // namespace
}  // namespace zes::test
