#include "api/canary.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

using Activity = Rig;

TEST_F(Activity, IsTheEnginesShareInMicrosecondsN1) {
  mock.set_load(0, "ccs0", 15);
  mock.set_load(2, "ccs0", 40);
  const auto before = activity(engines[ccs0]);
  mock.advance(2s);
  Guarded<zes_engine_stats_t> after;
  ASSERT_OK(zesEngineGetActivity(engines[ccs0], after.get()));
  EXPECT_GT(before.timestamp, 0);
  EXPECT_EQ(after->timestamp - before.timestamp, 2'000'000);
  EXPECT_NEAR(static_cast<double>(after->activeTime - before.activeTime), 1'100'000, 2);
}

TEST_F(Activity, HasThePfFirstAndVfIAtIndexIN2) {
  mock.set_load(0, "vcs1", 5);
  mock.set_load(1, "vcs1", 10);
  mock.set_load(3, "vcs1", 60);
  EXPECT_THAT(busy_us(vcs1, 1s), are_about({50'000, 100'000, 0, 600'000}));
  EXPECT_THAT(busy_us(vcs0, 1s), testing::ElementsAre(0, 0, 0, 0));
}

TEST_F(Activity, WithNoVfsIsThePfAloneN2) {
  mock.set_load(0, "rcs0", 25);
  mock.set_load(1, "rcs0", 50);
  mock.set_vf_count(0);
  EXPECT_THAT(busy_us(rcs0, 1s), are_about({250'000}));
}

TEST_F(Activity, OfTheFunctionsAddsUpToTheTotalN3) {
  for (std::uint32_t function = 0; function <= card_vfs; ++function) {
    mock.set_load(function, "vcs0", 3.3 + 11.1 * function);
    mock.set_load(function, "ccs0", 25);
  }
  for (std::uint32_t engine = 0; engine < card_handles; ++engine) {
    const auto before = activity(engines[engine]);
    double sum_us = 0;
    for (const double us : busy_us(engine, 333'337us)) sum_us += us;
    const auto total_us = activity(engines[engine]).activeTime - before.activeTime;
    EXPECT_NEAR(sum_us, static_cast<double>(total_us), card_vfs + 1) << "handle " << engine;
  }
}

TEST_F(Activity, TotalKeepsTheTimeOfVfsThatAreGoneN3) {
  mock.set_load(3, "ccs0", 50);
  busy_us(ccs0, 1s);
  const auto before = activity(engines[ccs0]);
  mock.set_vf_count(0);
  mock.advance(1s);
  EXPECT_EQ(activity(engines[ccs0]).activeTime, before.activeTime);
}

TEST_F(Activity, OfAGroupIsTheMeanOfItsEnginesN4) {
  mock.set_load(1, "vcs0", 90);
  mock.set_load(2, "vcs1", 30);
  mock.set_load(2, "vecs0", 30);
  mock.set_load(0, "rcs0", 12);
  mock.set_load(3, "bcs0", 6);
  mock.set_load(3, "ccs0", 48);
  EXPECT_THAT(busy_us(media_all, 1s), are_about({0, 300'000, 200'000, 0}));
  EXPECT_THAT(busy_us(render_all, 1s), are_about({120'000, 0, 0, 0}));
  EXPECT_THAT(busy_us(copy_all, 1s), are_about({0, 0, 0, 60'000}));
  EXPECT_THAT(busy_us(compute_all, 1s), are_about({0, 0, 0, 480'000}));
  EXPECT_THAT(busy_us(all_engines, 1s), are_about({20'000, 150'000, 100'000, 90'000}));
}

TEST_F(Activity, OfAGroupCountsItsOwnTileOnlyN4) {
  const auto set_load = extension<zes_mock_set_load_fn>(driver, "zesMockSetLoad");
  const auto handles = list(zesDeviceEnumEngineGroups, devices[tiled_device]);
  std::vector<double> busy;
  ASSERT_EQ(set_load("0102:9a:00.0", 0, "1:ccs1", 80), ZES_MOCK_OK);
  for (auto* handle : handles) {
    const auto before = activity(handle);
    mock.advance(1s);
    busy.push_back(static_cast<double>(activity(handle).activeTime - before.activeTime));
  }
  ASSERT_EQ(set_load("0102:9a:00.0", 0, "1:ccs1", 0), ZES_MOCK_OK);
  // Four engines, then tile 0's three groups and tile 1's two.
  EXPECT_THAT(busy, are_about({0, 0, 0, 800'000, 0, 0, 0, 400'000, 400'000}));
}

}  // namespace
}  // namespace zes::test
