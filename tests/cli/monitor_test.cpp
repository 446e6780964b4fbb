// The real zes-top on mock scenarios, through the loader and without one.
#include <algorithm>
#include <csignal>
#include <sstream>
#include <thread>

#include <nlohmann/json.hpp>

#include "top_fixture.hpp"

namespace zes::test {
namespace {

using nlohmann::json;
using testing::ContainsRegex;
using testing::HasSubstr;

// Microseconds are rounded, so a 20 ms sample is this exact.
constexpr double tolerance = 0.001;

// Keys that follow belong to this card.
const std::string loaded_card = R"([[device]]
address = "0000:0a:00.0"
pci_id = "8086:e211"
name = "Test GPU"
engines = ["rcs0", "ccs0", "1:ccs0"]
vfs = 2
function = [{ function = 2, owner = "build\u001b-7" }]
load = [{ function = 0, engine = "ccs0", percent = 15 },
        { function = 2, engine = "ccs0", percent = 40 },
        { function = 1, engine = "1:ccs0", percent = 100 }]
)";

const std::string idle_card = R"([[device]]
address = "0000:03:00.0"
pci_id = "8086:e211"
engines = ["rcs0"]
)";

std::vector<json> parse_lines(const std::string& text) {
  std::vector<json> samples;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) samples.push_back(json::parse(line));
  return samples;
}

void expect_busy(const json& holder, const std::vector<double>& shares) {
  ASSERT_EQ(holder.at("engines").size(), shares.size());
  for (std::size_t engine = 0; engine < shares.size(); ++engine) {
    EXPECT_NEAR(holder["engines"][engine].at("busy").get<double>(), shares[engine], tolerance);
  }
}

class Monitor : public TopFixture, public testing::WithParamInterface<bool> {
 protected:
  Monitor() {
    if (GetParam()) program = ZES_TOP_ON_LOADER;
    use_scenario(loaded_card);
  }

  json devices(std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.end(), {"--json", "-n", "1", "-s", "20"});
    const auto outcome = top(arguments);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.err, "");
    return json::parse(outcome.out).at("devices");
  }

  // Streams JSON until the output matches, or for half a minute, and then sends `signal`.
  Outcome stream_until(const std::string& pattern, int signal = SIGTERM) const {
    Process process{{program, "--json", "-s", "20"}, environment};
    const auto matches = testing::Matches(ContainsRegex(pattern));
    const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds{30};
    while (!matches(process.out_so_far()) && std::chrono::steady_clock::now() < limit) {
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
    ::kill(process.pid(), signal);
    auto outcome = process.wait();
    EXPECT_TRUE(matches(outcome.out)) << pattern;
    return outcome;
  }
};

INSTANTIATE_TEST_SUITE_P(Top, Monitor, testing::Bool(),
                         [](const auto& route) { return route.param ? "Loader" : "Direct"; });

TEST_P(Monitor, N1N2N3JsonGivesTheProgrammedLoads) {
  const auto card = devices().at(0);
  EXPECT_EQ(card.at("name"), "Test GPU");
  EXPECT_EQ(card.at("driver"), "xe");
  EXPECT_EQ(card.at("engines").at(2).at("tile"), 1);
  expect_busy(card, {0, 0.55, 1});
  const auto& functions = card.at("functions");
  ASSERT_EQ(functions.size(), 3);
  expect_busy(functions[0], {0, 0.15, 0});
  expect_busy(functions[1], {0, 0, 1});
  expect_busy(functions[2], {0, 0.40, 0});
  EXPECT_EQ(functions[2].at("address"), "0000:0a:00.2");
  EXPECT_EQ(functions[2].at("owner"), (json{{"kind", "vm"}, {"name", "build\uFFFD-7"}}));
}

TEST_P(Monitor, CountGivesThatManyLinesLabelledAsMock) {
  const auto samples = parse_lines(top({"--json", "-n", "3", "-s", "5"}).out);
  ASSERT_EQ(samples.size(), 3);
  EXPECT_EQ(samples[2].at("backend"), "mock");
  EXPECT_EQ(samples[2].at("simulated"), true);
}

TEST_P(Monitor, TheTableHasABlockForEachTile) {
  const auto table = top({"-n", "1", "-s", "50"}).out;
  EXPECT_THAT(table, HasSubstr("SIMULATED"));
  EXPECT_THAT(table, ContainsRegex("VF 2 +0000:0a:00.2 +build\uFFFD-7 +0.0 +40.0\n"
                                   "Total +0.0 +55.0\n\nTile 1 .* ccs0\n"));
}

TEST_P(Monitor, EveryPresetFits80Columns) {
  for (const std::string preset :
       {"arc-pro", "igpu", "two-tile", "noisy-neighbour", "barrier-deadlock", "transcode-farm"}) {
    const auto outcome = top({"--backend", "mock:" + preset, "-n", "1", "-s", "5"});
    EXPECT_THAT(outcome.out, HasSubstr("Total")) << preset;
    std::istringstream lines{outcome.out};
    for (std::string line; std::getline(lines, line);) EXPECT_LE(line.size(), 80) << line;
  }
}

TEST_P(Monitor, DeviceIsChosenByAddressVfOrIndex) {
  use_scenario(loaded_card + idle_card);
  EXPECT_EQ(devices().size(), 2);
  for (const auto* choice : {"0000:0a:00.0", "0A:00.0", "0a:00.2", "1"}) {
    const auto chosen = devices({"-d", choice});
    ASSERT_EQ(chosen.size(), 1) << choice;
    EXPECT_EQ(chosen[0].at("address"), "0000:0a:00.0") << choice;
  }
  for (const auto* choice : {"0a:00.3", "2"}) {
    const auto outcome = top({"-n", "1", "-d", choice});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("0 (0000:03:00.0), 1 (0000:0a:00.0)"));
  }
}

TEST_P(Monitor, WithNoGpuItSaysWhyAndPointsToTheDemo) {
  environment["ZES_SHIM_BACKEND"] = std::nullopt;
  const auto outcome = top({"-n", "1"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, ContainsRegex("zes-top: .*no Intel GPU.*--demo"));
  EXPECT_EQ(devices({"--demo"}).size(), 1);
}

TEST_P(Monitor, AWrongScenarioIsOneLineAndExit2) {
  use_scenario(idle_card + "vsf = 1\n");
  const auto outcome = top({"-n", "1"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, ContainsRegex("gpu.toml.*vsf"));
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1);
}

TEST_P(Monitor, N9NoEngineDataIsAnErrorOnlyIfNoDeviceHasAny) {
  for (const auto* fault :
       {"fault = [{ kind = 'denied' }]", "fault = [{ kind = 'no-counters' }]"}) {
    use_scenario(idle_card + loaded_card + fault);
    const auto engine = devices().at(1).at("engines").at(0);
    EXPECT_TRUE(engine.at("busy").is_null());

    const auto outcome = top({"-n", "1", "-s", "5", "-d", "1"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, testing::Not(ContainsRegex("0a:00.0.*0a:00.0")));
    EXPECT_THAT(outcome.err, HasSubstr(engine.at("reason").get<std::string>()));
    EXPECT_THAT(outcome.err, HasSubstr(engine.value("remedy", "")));
  }
}

TEST_P(Monitor, N9TheTotalShowsWithoutPerVfCounters) {
  use_scenario(loaded_card + "fault = [{ kind = 'no-vf-counters' }]\n");
  const auto card = devices().at(0);
  expect_busy(card, {0, 0.55, 1});
  const auto& engine = card.at("functions").at(2).at("engines").at(1);
  EXPECT_TRUE(engine.at("busy").is_null());
  EXPECT_THAT(engine.at("reason").get<std::string>(), HasSubstr("VF"));
}

TEST_P(Monitor, N9AcrossChangesAValueIsRightOrUnknown) {
  use_scenario(idle_card + loaded_card +
               "fault = [{ kind = 'lost', at_s = 0.1, until_s = 0.15 },\n"
               "         { kind = 'jump', at_s = 0.25, ms = 60000 }]\n"
               "vf_change = [{ at_s = 0.3, vfs = 3 }]\n");
  const auto outcome = stream_until(R"("function":3,[^]]*"busy":0)");
  int known = 0;
  for (const auto& sample : parse_lines(outcome.out)) {
    const auto& card = sample.at("devices").back();
    // A slow start may meet it lost, before or after it is listed.
    if (card.at("address") != "0000:0a:00.0" || card.at("engines").empty()) continue;
    const auto& engine = card.at("engines").at(1);
    if (engine.at("busy").is_null()) {
      EXPECT_NE(engine.at("reason"), "");
    } else {
      EXPECT_NEAR(engine["busy"].get<double>(), 0.55, 0.01);
      ++known;
    }
  }
  EXPECT_GT(known, 0);
}

TEST_P(Monitor, ASignalEndsItAfterAWholeLine) {
  for (const int signal : {SIGINT, SIGTERM}) {
    const auto outcome = stream_until("\n", signal);
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.err, "");
    EXPECT_THAT(outcome.out, testing::EndsWith("}]}\n"));
  }
}

TEST_P(Monitor, AClosedPipeEndsItQuietly) {
  for (const auto& [script, text] :
       {std::pair{R"("$0" -s 1 | grep -m 1 Total)", "Total"}, {R"("$0" -s 3600000 | true)", ""}}) {
    const auto outcome = shell(script);
    EXPECT_THAT(outcome.out, HasSubstr(text));
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(outcome.err, "");
  }
}

TEST_P(Monitor, AWriteErrorIsReported) {
  for (const auto* script : {R"("$0" -n 2 -s 1 >/dev/full)", R"("$0" -n 2 -s 1 >&-)"}) {
    const auto outcome = shell(script);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("cannot write the output"));
  }
}

}  // namespace
}  // namespace zes::test
