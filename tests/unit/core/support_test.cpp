#include <gtest/gtest.h>

#include "support/engine_id.hpp"
#include "support/pci_address.hpp"
#include "support/text.hpp"

namespace zes::test {
namespace {

TEST(PciAddressTest, TakesLongShortAndUpperCaseForms) {
  EXPECT_EQ(PciAddress::parse("0001:AF:1f.7"), (PciAddress{1, 0xaf, 0x1f, 7}));
  EXPECT_EQ(PciAddress::parse("03:00.0")->str(), "0000:03:00.0");
  EXPECT_EQ(PciAddress::parse("10000:e1:00.0")->str(), "10000:e1:00.0");
}

TEST(PciAddressTest, RefusesAllElse) {
  for (const char* text : {"", "3", "03:00", "00.0", ":03:00.0", "03:20.0", "03:00.8", "100:00.0",
                           "0:0:03:00.0", "03:00.0 ", "-3:00.0"}) {
    EXPECT_EQ(PciAddress::parse(text), std::nullopt) << text;
  }
}

TEST(EngineIdTest, ParsesTileClassAndInstance) {
  EXPECT_EQ(EngineId::parse("1:vecs2"), (EngineId{1, EngineClass::video_enhance, 2}));
  EXPECT_EQ(EngineId::parse("vcs10")->name(), "vcs10");
  for (const char* text : {"ccs", "gsc0", ":ccs0", "x:ccs0", "ccs-1"}) {
    EXPECT_EQ(EngineId::parse(text), std::nullopt) << text;
  }
}

TEST(Printable, KeepsTextOfAnyScript) { EXPECT_EQ(printable("büro-東京 🙂"), "büro-東京 🙂"); }

TEST(Printable, ReplacesWhatCouldSteerATerminalOrBreakJson) {
  EXPECT_EQ(printable("a\x1b[2J\n"), "a\uFFFD[2J\uFFFD");
  EXPECT_EQ(printable("\xc2\x9b"), "\uFFFD");                  // CSI
  EXPECT_EQ(printable("\xc0\xaf"), "\uFFFD\uFFFD");            // overlong
  EXPECT_EQ(printable("\xed\xa0\x80"), "\uFFFD\uFFFD\uFFFD");  // surrogate
  EXPECT_EQ(printable("x\xe6\x9d"), "x\uFFFD\uFFFD");          // cut short
}

TEST(Utf8Prefix, NeverCutsACharacter) {
  EXPECT_EQ(utf8_prefix("a東", 3), "a");
  EXPECT_EQ(utf8_prefix("a東b", 4), "a東");
}

}  // namespace
}  // namespace zes::test
