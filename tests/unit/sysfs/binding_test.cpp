#include "unit/sysfs/machine.hpp"

namespace zes::test {
namespace {

using SysfsFunctions = Machine;

// A card with two VFs that has been read once.
struct SysfsBinding : Machine {
  std::uint64_t read_epoch() {
    EXPECT_TRUE(card->read(raw));
    return raw.epoch;
  }

  std::shared_ptr<Card> card = start(b60, 2);
  std::size_t descriptors_when_closed = open_descriptors();
  std::uint64_t first_epoch = read_epoch();
};

TEST_F(SysfsBinding, WithNoChangeKeepsTheCounters) {
  const auto groups = kernel->groups.size();
  EXPECT_EQ(card->check_binding().value(), 2U);
  EXPECT_EQ(read_epoch(), first_epoch);
  EXPECT_EQ(kernel->groups.size(), groups);
}

// N2, N5
TEST_F(SysfsBinding, FollowsTheVfCount) {
  auto epoch = first_epoch;
  for (unsigned vfs : {0U, 4U}) {
    tree.set_vfs(b60, vfs);
    EXPECT_EQ(card->check_binding().value(), vfs);
    EXPECT_EQ(open_descriptors(), descriptors_when_closed);
    EXPECT_NE(read_epoch(), epoch);
    EXPECT_EQ(raw.functions, vfs + 1);
    EXPECT_EQ(raw.ticks.size(), 5 * (vfs + 1));
    epoch = raw.epoch;
  }
}

// N5
TEST_F(SysfsBinding, NoticesVfsThatWentAndCameBack) {
  tree.set_vfs(b60, 2);
  EXPECT_EQ(card->check_binding().value(), 2U);
  EXPECT_NE(read_epoch(), first_epoch);
}

// N9: the fake goes on answering with frozen values, as Linux 6.12 does.
TEST_F(SysfsBinding, IsLostUntilTheDriverIsBack) {
  tree.unbind(b60);
  EXPECT_TRUE(fails(card->check_binding(), Cause::lost, "unbound from xe"));
  EXPECT_EQ(open_descriptors(), descriptors_when_closed);
  tree.set_driver(b60.address, "vfio-pci");
  EXPECT_TRUE(fails(card->check_binding(), Cause::lost, "unbound from xe"));
  tree.bind(b60);
  EXPECT_EQ(card->check_binding().value(), 0U);
  EXPECT_NE(read_epoch(), first_epoch);
}

// N5
TEST_F(SysfsBinding, NoticesARebindBetweenTwoChecks) {
  tree.set_driver(b60.address, "xe");
  tree.write(b60.pmu_dir() + "/type", "99\n");
  ASSERT_TRUE(card->check_binding());
  EXPECT_NE(read_epoch(), first_epoch);
  EXPECT_EQ(kernel->groups.back().events.at(0).type, 99U);
}

// N9
TEST_F(SysfsBinding, AShortReadIsALostDevice) {
  const auto changes = card->changes();
  kernel->dissolved = true;
  EXPECT_TRUE(fails(card->read(raw), Cause::lost, "withdrew"));
  EXPECT_NE(card->changes(), changes);
  EXPECT_EQ(open_descriptors(), descriptors_when_closed);
  kernel->dissolved = false;
  EXPECT_NE(read_epoch(), first_epoch);
}

TEST_F(SysfsBinding, AnUnbindSinceTheCheckIsNoMissingFeature) {
  kernel->read_error = EIO;
  EXPECT_TRUE(fails(card->read(raw), Cause::failed, "cannot read"));
  tree.unbind(b60);
  EXPECT_TRUE(fails(card->read(raw), Cause::lost, "unbound"));
  EXPECT_TRUE(fails(card->check_vf_counters(), Cause::lost, "unbound"));
  EXPECT_TRUE(fails(card->function_info(1), Cause::lost, "unbound"));
}

TEST_F(SysfsBinding, CountsTheLinksIfTheVfCountIsGarbage) {
  for (const char* text : {"", "many\n", "65535\n"}) {
    tree.write(b60.dir() + "/sriov_numvfs", text);
    EXPECT_EQ(card->check_binding().value(), 2U) << text;
  }
  EXPECT_EQ(read_epoch(), first_epoch);
}

TEST_F(SysfsFunctions, HaveAddressesInNumericOrder) {
  const auto card = start(b60, 11);
  EXPECT_EQ(card->function_info(0).value().address.str(), "0000:03:00.0");
  EXPECT_EQ(card->function_info(3).value().address.str(), "0000:03:00.3");
  EXPECT_EQ(card->function_info(11).value().address.str(), "0000:03:01.3");
  tree.set_vfs(b60, 0);
  EXPECT_TRUE(fails(card->function_info(3), Cause::unavailable, "virtfn2"));
}

TEST_F(SysfsFunctions, HaveAQuotaWhereXeTellsIt) {
  const auto card = start(b60, 3);
  tree.write(b60.dir() + "/sriov_admin/vf1/profile/vram_quota", "8589934592\n");
  tree.write(b60.dir() + "/sriov_admin/vf2/profile/vram_quota", "lots\n");
  EXPECT_EQ(card->function_info(1).value().vram_quota_bytes, 8589934592U);
  EXPECT_FALSE(card->function_info(2).value().vram_quota_bytes);
  EXPECT_FALSE(card->function_info(3).value().vram_quota_bytes);
  EXPECT_TRUE(fails(card->memory_use(1), Cause::unsupported, "xe does not tell"));
}

}  // namespace
}  // namespace zes::test
