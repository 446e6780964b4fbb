// What makes each preset of jobs what it is, both early and after minutes.
#include <gmock/gmock.h>

#include "unit/mock/mock_rig.hpp"

namespace zes::test {
namespace {

using namespace std::chrono_literals;

class PresetRun {
 public:
  explicit PresetRun(const std::string& name) : rig_{MockRig::named(name)} {
    EXPECT_EQ(rig_.use_manual_clock(), ZES_MOCK_OK);
  }

  // Lets `skipped` pass, and then measures over `window`.
  void watch(std::chrono::seconds skipped, std::chrono::seconds window) {
    rig_.advance(skipped);
    before_ms_ = rig_.busy_ms();
    rig_.advance(window);
    after_ms_ = rig_.busy_ms();
    window_ms_ = 1000 * static_cast<double>(window.count());
  }

  double percent(std::string_view engine, std::size_t function) const {
    const auto engines = rig_.card().engines().value();
    const auto row = std::ranges::find(engines, engine, &EngineId::name) - engines.begin();
    const auto cell = static_cast<std::size_t>(row) * after_ms_.size() / engines.size() + function;
    return 100 * (after_ms_.at(cell) - before_ms_.at(cell)) / window_ms_;
  }

 private:
  MockRig rig_;
  std::vector<double> before_ms_;
  std::vector<double> after_ms_;
  double window_ms_ = 0;
};

TEST(Preset, NoisyNeighbourTakesAllThatTheOthersLeave) {
  PresetRun run{"noisy-neighbour"};
  for (const auto skipped : {1s, 120s}) {
    run.watch(skipped, 4s);
    EXPECT_NEAR(run.percent("ccs0", 1), 72, 1);
    EXPECT_NEAR(run.percent("ccs0", 2), 14, 1);
    EXPECT_NEAR(run.percent("ccs0", 3), 14, 1);
  }
}

TEST(Preset, BarrierDeadlockFillsTheEnginesAndOnlyBatchModeGetsResults) {
  PresetRun run{"barrier-deadlock"};
  for (const auto skipped : {4s, 120s}) {
    run.watch(skipped, 4s);
    for (const auto* engine : {"ccs0", "ccs1", "ccs2", "ccs3"}) {
      EXPECT_NEAR(run.percent(engine, 1) + run.percent(engine, 2), 100, 0.01) << engine;
      EXPECT_GT(run.percent(engine, 1), 60) << engine;
    }
    EXPECT_EQ(run.percent("bcs0", 1), 0);
    EXPECT_NEAR(run.percent("bcs0", 2), 20, 1);
  }
}

TEST(Preset, TranscodeFarmKeepsItsChannelsLiveWhileAFilmFillsTheRest) {
  PresetRun run{"transcode-farm"};
  for (const auto skipped : {6s, 58s}) {
    run.watch(skipped, 2s);
    double video = 0;
    for (std::size_t function = 1; function <= 7; ++function) {
      video += run.percent("vcs1", function);
      EXPECT_EQ(run.percent("ccs0", function), 0);
    }
    EXPECT_NEAR(video, 100, 0.01);
    // 50 frames a second, each with 1 ms to decode, 1.5 ms to scale and 3 ms to encode.
    EXPECT_NEAR(run.percent("vcs1", 2), 20, 1);
    EXPECT_NEAR(run.percent("vecs1", 2), 7.5, 0.5);
  }
}

}  // namespace
}  // namespace zes::test
