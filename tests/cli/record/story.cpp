#include "cli/record/story.hpp"

#include <sstream>

#include <zes/mock.h>

#include "snapshot/codec.hpp"
#include "zes-top/output/formats.hpp"
#include "zes-top/source/live_source.hpp"

namespace zes::test {
namespace {

constexpr auto story_scenario = R"toml(
clock = "manual"
[[device]]
name = "Test Card"
vfs = 2
function = [
  { function = 1, owner = '=SUM(A1),"x"', quantum_ms = 16, priority = "low", vram_quota_mib = 64 },
  { function = 2, owner = "transcode" }]
load = [
  { function = 0, engine = "rcs0", percent = 10 },
  { function = 1, engine = "ccs0", percent = 25 },
  { function = 1, engine = "ccs0", percent = 50, at_s = 3 },
  { function = 2, engine = "vcs0", percent = 40 },
  { function = 3, engine = "bcs0", percent = 30 }]
vf_change = [{ at_s = 4.5, vfs = 3 }]
fault = [{ kind = "lost", at_s = 7.5, until_s = 8.5 }]
process = [{ pid = 4242, name = "ffmpeg", memory_mib = 118, load_percent = { rcs0 = 100 } }]
[device.sensors]
clock_mhz = [400, 2400]
throttle = ["thermal"]
power_w = [30, 200]
temperature_c = 71
memory_mib = 8192
memory_used_mib = 512
)toml";

Story tell_story() {
  using namespace std::chrono_literals;
  const TempDir dir;
  const auto sysman = top::open_driver("mock:" + dir.write("story.toml", story_scenario),
                                       top::IdleCards::stay_awake)
                          .value();
  void* advance = nullptr;
  sysman.api.Driver.pfnGetExtensionFunctionAddress(sysman.driver, "zesMockAdvanceClock", &advance);
  top::LiveSource source{sysman, {.interval = 1s}};
  EXPECT_TRUE(source.start());

  Story told;
  for (auto second = 0s; second <= 10s; ++second) {
    auto sample = source.next().value().value();
    auto& snapshot = told.snapshots.emplace_back(*sample.snapshot);
    sample.time = snapshot.time = std::chrono::sys_days{2026y / 1 / 1} + second;
    snapshot.elapsed = second;
    sample.interval = 1s;
    if (second != 0s)
      told.live.push_back(nlohmann::json::parse(top::json_format.sample(sample, {})));
    reinterpret_cast<zes_mock_advance_clock_fn>(advance)(1'000'000);
  }
  return told;
}

}  // namespace

const Story& story() {
  static const Story told = tell_story();
  return told;
}

std::string RecordFixture::encoded(const std::vector<Snapshot>& snapshots) {
  std::string text;
  for (const auto& snapshot : snapshots) text += encode(snapshot);
  return text;
}

std::vector<nlohmann::json> RecordFixture::json_lines(const std::string& text) {
  std::istringstream lines{text};
  std::vector<nlohmann::json> parsed;
  for (std::string line; std::getline(lines, line);) parsed.push_back(nlohmann::json::parse(line));
  return parsed;
}

}  // namespace zes::test
