#include <nlohmann/json.hpp>

#include "cli/top_fixture.hpp"
#include "unit/sysfs/fake_tree.hpp"

namespace zes::test {
namespace {

// A card with two VFs, of which a VM with a hostile name holds the first.
struct DetectedOwners : TopFixture {
  DetectedOwners() {
    using namespace std::string_literals;
    tree.add_card(card);
    tree.remove(card.pmu_dir());
    tree.set_vfs(card, 2);
    tree.symlink(card.dir() + "/virtfn0/iommu_group", "../iommu_groups/41");
    tree.symlink("proc/42/fd/3", "/dev/vfio/41");
    tree.write("proc/42/cmdline", "/usr/bin/kvm\0-id\0"s + "101\0-name\0a,,\"b\x1b\xff\0"s);
    environment["ZES_SHIM_ROOT"] = tree.path();
  }

  FakeCard card;
  FakeTree tree;
};

TEST_F(DetectedOwners, JsonNamesTheVmAsText) {
  const auto outcome = top({"--json", "-n1", "-s", "20"});
  const auto functions = nlohmann::json::parse(outcome.out).at("devices").at(0).at("functions");
  EXPECT_EQ(functions.at(0).at("owner"), nullptr);
  EXPECT_EQ(functions.at(1).at("owner").at("kind"), "vm");
  EXPECT_EQ(functions.at(1).at("owner").at("name"), "101 (a,\"b\uFFFD\uFFFD)");
  EXPECT_EQ(functions.at(2).at("owner"), nullptr);
}

}  // namespace
}  // namespace zes::test
