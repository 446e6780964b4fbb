#include <fcntl.h>
#include <sys/stat.h>

#include "backend/sysfs/perf/pmu.hpp"
#include "unit/sysfs/machine.hpp"

namespace zes::test {
namespace {

using sysfs::Dir;
using sysfs::PmuField;

struct SysfsDir : testing::Test {
  TempDir files;
  Dir dir = Dir::root(files.path().string());
};

TEST_F(SysfsDir, ReadNumberTakesDecimalAndHexadecimal) {
  files.write("decimal", "010\n");
  files.write("hex", "0xE211\n");
  EXPECT_EQ(dir.read_number<unsigned>("decimal").value(), 10U);
  EXPECT_EQ(dir.read_number<unsigned>("hex").value(), 0xe211U);
}

TEST_F(SysfsDir, ReadNumberNamesTheFileThatHoldsGarbage) {
  for (const char* text : {"", "0x", "-1", "256", "7 VFs", "\x1b[2J"}) {
    const auto path = files.write("count", text);
    const auto count = dir.read_number<std::uint8_t>("count");
    ASSERT_TRUE(fails(count, Cause::failed, path)) << text;
    EXPECT_EQ(count.error().reason.find('\x1b'), std::string::npos);
  }
}

TEST_F(SysfsDir, ReadTextNeitherWaitsNorReadsWithoutEnd) {
  ASSERT_EQ(::mkfifo(dir.path("fifo").c_str(), 0600), 0);
  files.symlink("endless", "/dev/zero");
  EXPECT_EQ(dir.read_text("fifo").value(), "");
  EXPECT_TRUE(fails(dir.read_text("endless"), Cause::failed, "longer than 4096"));
}

TEST_F(SysfsDir, OpenIsCloseOnExec) {
  files.write("file", "");
  EXPECT_EQ(::fcntl(dir.open("file").value().get(), F_GETFD), FD_CLOEXEC);
}

TEST_F(SysfsDir, RootIsAbsoluteWithOneSlash) {
  EXPECT_EQ(Dir::root("/").path(), "/");
  EXPECT_EQ(Dir::root("/").path("sys"), "/sys");
  EXPECT_EQ(Dir::root("saved/").path("sys"), std::filesystem::current_path() / "saved/sys");
}

TEST(SysfsPmuField, SetSpreadsAValueOverItsRanges) {
  sysfs::PerfEvent event;
  const auto field = PmuField::parse("config2:4-7,9,62-63").value();
  ASSERT_TRUE(field.set(event, 0b10'1'0110));
  EXPECT_FALSE(field.set(event, 0b1'00'0'0000));
  ASSERT_TRUE(PmuField::parse("config:0-63").value().set(event, UINT64_MAX));
  EXPECT_EQ(event.config, (std::array<std::uint64_t, 3>{UINT64_MAX, 0, 0x8000'0000'0000'0260}));
}

TEST(SysfsPmuField, ParseRefusesGarbage) {
  for (const char* text : {"", "config", "config:", "config:7-3", "config:0-64", "config:3-",
                           "config:-3", "config:1,,2", "config9:0-7", "0-7"}) {
    EXPECT_FALSE(PmuField::parse(text)) << text;
  }
}

}  // namespace
}  // namespace zes::test
