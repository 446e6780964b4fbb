#include <sys/inotify.h>

#include "support/unique_fd.hpp"
#include "unit/sysfs/machine.hpp"

namespace zes::test {
namespace {

using SysfsScan = Machine;
using SysfsEngines = Machine;

std::string addresses_of(const Scan& scan) {
  std::string text;
  for (const auto& card : scan.cards) text += card->info().address.str() + " ";
  return text;
}

std::string engine_names(Card& card) {
  std::string text;
  const auto engines = card.engines().value();
  for (const auto& id : engines) text += std::to_string(id.tile) + ":" + id.name() + " ";
  return text;
}

TEST_F(SysfsScan, DescribesACardWithoutWakingIt) {
  plug(b60);
  const auto found = scan();
  const auto& info = found.cards.at(0)->info();
  EXPECT_FALSE(found.absence);
  EXPECT_EQ(info.vendor_id, 0x8086);
  EXPECT_EQ(info.device_id, 0xe211);
  EXPECT_EQ(info.revision, 5);
  EXPECT_EQ(info.driver, "xe");
  EXPECT_FALSE(info.integrated);
  EXPECT_EQ(info.tiles, 1U);  // of two GTs
  EXPECT_EQ(info.link.generation, 5U);
  EXPECT_EQ(info.link.width, 8U);
  EXPECT_EQ(kernel->calls, 0U);
}

TEST_F(SysfsScan, KnowsAnIntegratedGpu) {
  const FakeCard igpu{.address = "0000:00:02.0"};
  plug(igpu);
  tree.write(igpu.dir() + "/device", "0x64a0\n");
  tree.write(igpu.dir() + "/max_link_speed", "Unknown\n");
  tree.write(igpu.dir() + "/max_link_width", "255\n");
  const auto info = scan().cards.at(0)->info();
  EXPECT_TRUE(info.integrated);
  EXPECT_EQ(info.link.generation, 0U);
  EXPECT_EQ(info.link.width, 0U);
}

TEST_F(SysfsScan, TakesTheLinkOfTheCardsOwnSwitch) {
  plug(b60);
  tree.write(b60.dir() + "/max_link_speed", "2.5 GT/s PCIe\n");
  tree.write(b60.dir() + "/max_link_width", "1\n");
  tree.write(b60.dir() + "/../../vendor", "0x8086\n");
  tree.write(b60.dir() + "/../../max_link_speed", "16.0 GT/s PCIe\n");
  tree.write(b60.dir() + "/../../max_link_width", "16\n");
  const auto link = scan().cards.at(0)->info().link;
  EXPECT_EQ(link.generation, 4U);
  EXPECT_EQ(link.width, 16U);
}

TEST_F(SysfsScan, CountsTilesByFolderOrElseByQuery) {
  for (unsigned index : {0U, 1U}) {
    plug({.address = "0000:0" + std::to_string(3 + index) + ":00.0",
          .index = index,
          .gts = {{0, 0}, {1, 1}}});
  }
  tree.remove(kernel->cards[1].dir() + "/tile0");
  const auto found = scan();
  EXPECT_EQ(found.cards.at(0)->info().tiles, 2U);
  EXPECT_EQ(found.cards.at(1)->info().tiles, 2U);
}

TEST_F(SysfsScan, PassesOverAllButIntelPhysicalFunctions) {
  plug(b60);
  plug({.address = "10000:01:00.0", .index = 1});
  tree.add_function("0000:02:00.0", 0x1a03, 0x030000, "ast");
  tree.add_function("0000:05:00.0", 0x1002, 0x030000, "amdgpu");
  tree.add_function("0000:06:00.0", 0x8086, 0x020000, "ice");
  tree.write("sys/bus/pci/devices/stray", "");
  tree.remove(b60.dir() + "/sriov_offset");
  for (const char* driver : {"xe", "vfio-pci", "xe-vfio-pci", ""}) {
    tree.set_vfs(b60, 2, driver);
    EXPECT_EQ(addresses_of(scan()), "0000:03:00.0 10000:01:00.0 ") << driver;
  }
}

TEST_F(SysfsScan, AVfThatIsBeingDisabledIsNoSecondGpu) {
  plug(b60);
  plug({.address = "0000:03:08.0", .index = 1});  // just past the last possible VF
  tree.set_vfs(b60, 1, "xe");
  tree.remove("sys/bus/pci/devices/0000:03:00.1/physfn");
  EXPECT_EQ(addresses_of(scan()), "0000:03:00.0 0000:03:08.0 ");
}

TEST_F(SysfsScan, NeverOpensTheVfCount) {
  plug(b60);
  const UniqueFd watch{::inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
  const auto file = tree.path() / b60.dir() / "sriov_numvfs";
  ASSERT_GE(::inotify_add_watch(watch.get(), file.c_str(), IN_OPEN), 0);
  std::array<char, 256> events{};

  scan();
  const auto card = scan().cards.at(0);
  EXPECT_LT(::read(watch.get(), events.data(), events.size()), 0);
  ASSERT_TRUE(card->check_binding());
  EXPECT_GT(::read(watch.get(), events.data(), events.size()), 0);
}

TEST_F(SysfsScan, AGarbageFileCostsOneValue) {
  plug(b60);
  for (const char* name : {"/vendor", "/device", "/max_link_speed"}) {
    tree.write(b60.dir() + name, std::string(5000, '9'));
  }
  tree.remove(b60.dir() + "/class");
  const auto info = scan().cards.at(0)->info();
  EXPECT_EQ(info.device_id, 0);
  EXPECT_EQ(info.link.generation, 0U);
  EXPECT_EQ(info.revision, 5);
  EXPECT_EQ(info.link.width, 8U);
}

TEST_F(SysfsScan, OutOfDescriptorsIsAnErrorAndNotAbsence) {
  plug(b60);
  scan();  // UBSan needs descriptors when it first meets a type
  const auto starved = [this] {
    const NoDescriptorsLeft limit;
    return backend->scan();
  }();
  EXPECT_TRUE(fails(starved, Cause::exhausted, "ulimit -n"));
  EXPECT_EQ(scan().cards.size(), 1U);
}

TEST_F(SysfsScan, SaysWhyItFoundNothing) {
  const auto why = [this] { return scan().absence.value(); };
  EXPECT_TRUE(says(why(), Cause::unavailable, tree.path().string() + " has no sys/"));
  tree.write("sys/kernel/notes", "");
  EXPECT_TRUE(says(why(), Cause::unsupported, "cannot list the PCI devices"));
  tree.add_function("0000:02:00.0", 0x1a03, 0x030000, "ast");
  tree.add_function("0000:06:00.0", 0x8086, 0x020000, "ice");
  EXPECT_TRUE(says(why(), Cause::unavailable, "no Intel GPU"));
  tree.add_function("0000:03:00.0", 0x8086, 0x038000, "");
  EXPECT_TRUE(says(why(), Cause::unavailable, "0000:03:00.0 has no driver; load xe"));
  tree.set_driver("0000:03:00.0", "vfio-pci");
  EXPECT_TRUE(says(why(), Cause::unavailable, "vfio-pci, which hands it to a virtual machine"));
  tree.set_driver("0000:03:00.0", "gma500");
  EXPECT_TRUE(says(why(), Cause::unsupported, "gma500, which is not supported"));
  tree.add_function("0000:04:00.0", 0x8086, 0x030000, "");
  EXPECT_TRUE(says(why(), Cause::unsupported, "and the Intel GPU at 0000:04:00.0 has no driver"));
}

TEST_F(SysfsScan, GivesTheSameCardAfterARebind) {
  const auto card = start(b60);
  tree.unbind(b60);
  EXPECT_TRUE(scan().cards.empty());
  tree.bind(b60);
  EXPECT_EQ(scan().cards.at(0), card);
}

TEST_F(SysfsScan, AnotherModelAtTheSameAddressIsAnotherCard) {
  const auto card = start(b60);
  tree.unbind(b60);
  tree.write(b60.dir() + "/device", "0xe212\n");
  tree.bind(b60);
  EXPECT_EQ(scan().cards.at(0)->info().device_id, 0xe212);
  EXPECT_TRUE(fails(card->check_binding(), Cause::lost, "removed"));
}

TEST(SysfsOpenBackend, RefusesAnArgument) {
  EXPECT_TRUE(fails(sysfs::open_backend({.argument = "/host"}), Cause::invalid, "ZES_SHIM_ROOT"));
}

TEST_F(SysfsEngines, AreSortedAndNumberedPerTileAndClass) {
  b60.gts = {{0, 0}, {1, 0}, {2, 1}};
  b60.engines = {{2, 4, 0}, {1, 2, 1}, {1, 2, 0}, {0, 4, 0}, {0, 2, 0}, {0, 9, 0}, {0, 0, 0}};
  const auto card = start(b60);
  const auto before = open_descriptors();
  EXPECT_EQ(engine_names(*card), "0:rcs0 0:vcs0 0:vcs1 0:vcs2 0:ccs0 1:ccs0 ");
  EXPECT_EQ(open_descriptors(), before);
  EXPECT_TRUE(kernel->groups.empty());
}

TEST_F(SysfsEngines, AFailedQueryIsExplainedAndTriedAgain) {
  const auto card = start(b60);
  kernel->query_error = ECANCELED;
  EXPECT_TRUE(fails(card->engines(), Cause::lost, "wedged"));
  kernel->query_error = 0;
  kernel->query_overcount = 1;
  EXPECT_TRUE(fails(card->engines(), Cause::failed, "malformed"));
  kernel->query_overcount = 0;
  kernel->cards[0].gts.pop_back();
  EXPECT_TRUE(fails(card->engines(), Cause::failed, "malformed"));
  kernel->cards[0] = b60;
  EXPECT_EQ(engine_names(*card), "0:rcs0 0:bcs0 0:vcs0 0:vcs1 0:ccs0 ");
}

TEST_F(SysfsEngines, SayWhyThereIsNoRenderNode) {
  const auto card = start(b60);
  tree.remove(b60.render_node());
  tree.remove(b60.pmu_dir());
  EXPECT_TRUE(fails(card->engines(), Cause::unsupported, "pass /dev/dri in"));
  tree.remove(b60.dir() + "/drm");
  EXPECT_TRUE(fails(card->engines(), Cause::unsupported, "has no render node"));
  tree.unbind(b60);
  EXPECT_TRUE(fails(card->engines(), Cause::lost, "unbound"));
}

}  // namespace
}  // namespace zes::test
