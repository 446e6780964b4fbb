#include "backend/sysfs/kept_files.hpp"

#include <fcntl.h>

#include "backend/sysfs/proc/node_watch.hpp"
#include "support/puppet.hpp"
#include "unit/sysfs/machine.hpp"

namespace zes::test {
namespace {

struct Kept : testing::Test {
  TempDir tree;
  int finds = 0;
  sysfs::KeptFiles files{[this] {
    ++finds;
    return sysfs::Dir::root(tree.path().string());
  }};
};

TEST_F(Kept, AFileIsOpenedOnceUntilItIsReplaced) {
  const auto descriptors = open_descriptors();
  for (const int value : {1, 2, 3}) {
    tree.write("value", std::to_string(value) + '\n');
    EXPECT_EQ(files.read_number<int>("value"), value);
  }
  EXPECT_EQ(finds, 1);
  EXPECT_EQ(open_descriptors(), descriptors + 1);

  std::filesystem::rename(tree.write("next", "4"), tree.path() / "value");
  EXPECT_EQ(files.read_number<int>("value"), 4);
  tree.remove("value");
  EXPECT_TRUE(fails(files.read_text("value"), Cause::unsupported, "value"));
  EXPECT_EQ(open_descriptors(), descriptors);
}

TEST_F(Kept, AChildMayPutTheNumberToAnotherUse) {
  tree.write("value", "1");
  const auto other = tree.write("other", "2");
  const int number = UniqueFd{::open(other.c_str(), O_RDONLY | O_CLOEXEC)}.get();
  ASSERT_EQ(files.read_text("value"), "1");
  const Puppet daemon{{[&] {
    return ::dup2(::open(other.c_str(), O_RDONLY), number) == number &&
           files.read_text("value") == "1" && ::fcntl(number, F_GETFD) >= 0;
  }}};
  EXPECT_TRUE(daemon.step());
}

TEST(NodeWatch, TellsAClientFromTheQueriesAroundIt) {
  const TempDir tree;
  const auto node = tree.write("dev/dri/renderD128", "");
  sysfs::NodeWatch watch{sysfs::Dir::root(tree.path().string())};
  const auto open_node = [&](int mode) { return UniqueFd{::open(node.c_str(), mode | O_CLOEXEC)}; };
  const auto news = [&] {
    const auto [opens, closes, is_incomplete] = watch.drain();
    return std::tuple{opens, closes, is_incomplete};
  };
  open_node(O_RDONLY);
  EXPECT_EQ(news(), std::tuple(0, 0, false));
  auto client = open_node(O_RDWR);
  open_node(O_RDONLY);
  EXPECT_EQ(news(), std::tuple(1, 0, false));
  client = {};
  EXPECT_EQ(news(), std::tuple(0, 1, false));
  auto query = open_node(O_RDONLY);
  news();
  const auto other = tree.write("dev/dri/card0", "");
  watch.add_open_node(other);
  news();
  client = UniqueFd{::open(other.c_str(), O_RDWR | O_CLOEXEC)};
  query = {};
  EXPECT_EQ(news(), std::tuple(1, 1, false)) << "a late close cancels no open of another node";
  tree.write("dev/vfio/7", "");
  EXPECT_EQ(news(), std::tuple(0, 0, true));
}

}  // namespace
}  // namespace zes::test
