#include "zes-top/os/privileges.hpp"

#include <unistd.h>

#include <gtest/gtest.h>

#include "support/temp_dir.hpp"

namespace zes::test {
namespace {

TEST(OnlyRootControls, LooksAtEveryLinkOnTheWay) {
  if (::geteuid() != 0) GTEST_SKIP() << "this needs root";
  const TempDir dir;
  dir.write("safe/library", "");
  dir.symlink("between/link", "../safe/./library");
  dir.symlink("first", dir.path() / "between/link");
  dir.symlink("loop", "loop");
  EXPECT_TRUE(top::only_root_controls(dir.path() / "first"));
  EXPECT_FALSE(top::only_root_controls(dir.path() / "loop"));
  ASSERT_EQ(::chown((dir.path() / "between").c_str(), 1234, 0), 0);
  EXPECT_FALSE(top::only_root_controls(dir.path() / "first"));
  EXPECT_TRUE(top::only_root_controls(dir.path() / "safe/library"));
}

}  // namespace
}  // namespace zes::test
