// bench_tree FOLDER CARDS VFS: writes the sys/ and dev/ of a machine with that many xe cards.

#include <cstdio>
#include <filesystem>
#include <string>

#include <fmt/core.h>

#include "unit/sysfs/fake_tree.hpp"

namespace {

namespace fs = std::filesystem;
using zes::test::FakeCard;
using zes::test::FakeTree;

// Intel's driver comes to a card through the DRM core's links, and to its PMU through sys/devices.
void add_other_routes(FakeTree& tree, const FakeCard& card) {
  const auto device = fs::canonical(tree.path() / card.dir());
  const auto from_class = "../.." / device.lexically_relative(fs::canonical(tree.path() / "sys"));
  const auto render = fs::path{card.render_node()}.filename().string();
  for (const auto& node : {fmt::format("card{}", card.index), render}) {
    tree.symlink("sys/class/drm/" + node, from_class / "drm" / node);
    tree.symlink(device / "drm" / node / "device", "../../../" + card.address);
  }
  tree.symlink(fmt::format("dev/dri/by-path/pci-{}-render", card.address), "../" + render);

  const fs::path pmu = card.pmu_dir();
  tree.symlink("sys/devices" / pmu.filename(), ".." / pmu.lexically_relative("sys"));
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the abort names the cause.
int main(int argc, char** argv) {
  if (argc != 4) {
    std::fputs("usage: bench_tree FOLDER CARDS VFS\n", stderr);
    return 2;
  }
  FakeTree tree;
  for (unsigned index = 0; index < std::stoul(argv[2]); ++index) {
    const FakeCard card{.address = fmt::format("0000:{:02x}:00.0", 3 + index), .index = index};
    tree.add_card(card);
    tree.set_vfs(card, static_cast<unsigned>(std::stoul(argv[3])));
    add_other_routes(tree, card);
  }
  fs::copy(tree.path(), argv[1], fs::copy_options::recursive | fs::copy_options::copy_symlinks);
}
