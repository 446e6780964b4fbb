#include "backend/mock/scenario_file.hpp"

#include <gmock/gmock.h>

#include "unit/mock/mock_rig.hpp"

namespace zes::test {
namespace {

using namespace std::literals;
using testing::DoubleNear;
using testing::ElementsAre;

constexpr const char* job_sample = SOURCE_DIR "/tests/unit/mock/version-1-jobs.toml";

TEST(JobFile, ReadsTheFrozenSample) {
  const auto device =
      TomlFile::read(job_sample).and_then(mock::read_scenario).value().devices.at(0);
  std::vector<std::uint32_t> flags(device.streams.size());
  std::ranges::transform(device.streams, flags.begin(), &mock::StreamSpec::flags);
  EXPECT_THAT(flags, ElementsAre(0x3, 0x20, 0x18, 0x1c, 0x4));
  EXPECT_EQ(device.streams.at(0).priority, 2);
  const auto& step = device.jobs.at(0).job;
  EXPECT_EQ(std::tuple(step.mode, step.barrier, step.deadline), std::tuple(1U, true, 900ms));
  const auto& message = step.messages.at(0);
  EXPECT_EQ(std::tuple(message.at, message.service), std::tuple(50ms, 7U));
  EXPECT_THAT(message.words, ElementsAre(1, 2, 3));
  EXPECT_THAT(device.jobs.at(2).waits, ElementsAre(0));
}

TEST(JobFile, PlaysTheFrozenSample) {
  const auto rig = MockRig::named(job_sample);
  rig.advance(10s);
  // Four steps with a copy each, three renders, and three executions of the persistent stream.
  EXPECT_THAT(rig.busy_ms(), ElementsAre(0, 0, 60, 0, 40, 0, 0, 0, 21, 0, 400, 0, 0, 400, 0));
}

TEST(JobFile, LetsAnIdleFunctionKeepItsTurn) {
  auto rig = MockRig::named(job_sample);
  rig.cards.erase(rig.cards.begin());
  rig.advance(10s);
  EXPECT_THAT(rig.busy_ms(), ElementsAre(0, DoubleNear(2500, 10)));
}

void expect_job_refusals(const std::string& before,
                         std::initializer_list<std::pair<std::string, std::string>> cases) {
  for (const auto& [text, expected] : cases) {
    const auto scenario = TomlFile::parse(before + text, "s").and_then(mock::read_scenario);
    EXPECT_THAT(scenario ? "s:accepted" : describe(scenario.error()),
                testing::StartsWith("s:" + expected))
        << text.substr(0, 200);
  }
}

TEST(JobFile, RefusesABadStream) {
  expect_job_refusals(
      "[[device]]\n[[device.stream]]\nname = 'a'\n",
      {{"flag = 1", "4: unknown key 'flag'; did you mean 'flags'?"},
       {"flags = ['fast_sync']", "4: unknown flags 'fast_sync'; did you mean 'fast-sync'?"},
       {"priority = -1", "4: 'priority' must be from 0"},
       {"function = 1", "4: there is no function 1"},
       {"execute = {}", "4: 'execute' needs a stream that is 'persistent'"},
       {"flags = 0x44\nexecute = {}", "5: 'execute' needs a stream that is 'persistent'"},
       {"flags = 4\nexecute = true", "5: 'execute' takes a table"},
       {"[[device.stream]]", "4: missing key 'name'"},
       {"[[device.stream]]\nname = 'a'", "5: two streams are named 'a'"},
       {repeat("[[device.stream]]\n", 256), "259: more than 256 streams"}});
}

TEST(JobFile, RefusesABadJob) {
  const auto head = R"([[device]]
stream = [{name = 'a'}, {name = 'kept', flags = 4}, {name = 'inner', flags = 0x20}]
[[device.job]]
name = 'first'
class = 'video'
slice_ms = 1
)"s;
  const auto second = "stream = 'a'\n[[device.job]]\nclass = 'copy'\nslice_ms = 1\n"s;
  expect_job_refusals(
      head,
      {{"stream = 'b'", "7: no stream of this device is named 'b'"},
       {"stream = 'inner'", "3: the stream is device only"},
       {"stream = 'kept'\ncount = 2", "8: the job runs when its persistent stream is executed"},
       {second + "stream = 'kept'\nparent = 'first'", "12: a job on a persistent stream takes no"},
       {second + "stream = 'a'\nparent = 'first'\nat_s = 1", "13: the job is launched by its"},
       {second + "stream = 'a'\nname = 'first'", "12: two jobs are named 'first'"}});
  expect_job_refusals(
      head + "stream = 'a'\n",
      {{"slices = 3", "3: the job is wider than the device"},
       {"mode = 2", "3: the mode must be 0 (normal) or 1 (batch), not 2"},
       {"mode = 'bach'", "8: unknown mode 'bach'; did you mean 'batch'?"},
       {"waits = ['first']", "8: no job before this one is named 'first'"},
       {"until_s = 1", "8: 'until_s' needs 'every_ms' or 'count'"},
       {"count = 2\nuntil_s = 0", "9: 'until_s' must be later than 'at_s'"},
       {"messages = [{service = 1, at_ms = 2}]", "3: a message must be sent"},
       {"messages = [{service = 1, words = [9007199254740993]}]", "8: 'words' must be from 0"},
       {"[[device.load]]\nengine = 'vcs1'\npercent = 1", "3: the video engines cannot have both"},
       {repeat("[[device.job]]\n", 1024), "1031: more than 1024 jobs"}});
}

TEST(JobFile, LimitsTheWorkOfSimulatingOneSecond) {
  const auto job = "[[device.job]]\nstream = 'a'\nclass = 'video'\n"s;
  const auto device = "[[device]]\nstream = [{name = 'a'}]\n" + job;
  const auto brisk = "slice_ms = 0.025\nevery_ms = 0\n"s;
  expect_job_refusals(
      device,
      {{brisk, "accepted"},
       {"slice_ms = 0.001\ncount = 50_000", "accepted"},
       {"slice_ms = 0.001\nevery_ms = 0", "3: the jobs up to here can start 1000000 slices"},
       {"slice_ms = 9\nevery_ms = 0\ndeadline_ms = 0.01",
        "3: the jobs up to here can start 100000 "},
       {brisk + "slices = 2", "3: the jobs up to here can start 80000 "},
       {brisk + "messages = [{service = 1}]", "3: the jobs up to here can start 80000 "},
       {brisk + "name = 'p'\n" + job + "slice_ms = 9\nparent = 'p'", "9: the jobs up to here"},
       {brisk + device + brisk, "10: the jobs up to here"}});
}

}  // namespace
}  // namespace zes::test
