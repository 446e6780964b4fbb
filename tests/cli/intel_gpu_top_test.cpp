// The real zes-top as intel_gpu_top, read as the dashboards read it.
#include <csignal>
#include <span>
#include <sstream>
#include <thread>

#include <nlohmann/json.hpp>

#include "top_fixture.hpp"
#include "unit/sysfs/fake_tree.hpp"

namespace zes::test::intel_gpu_top {
namespace {

using nlohmann::json;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::StartsWith;
using Words = std::vector<std::string>;

// In all, the PF and the VFs keep rcs0 30% busy, vcs0 60%, vcs1 10% and ccs0 45%.
const std::string card = R"([[device]]
address = "0000:03:00.0"
engines = ["rcs0", "bcs0", "vcs0", "vcs1", "vecs0", "ccs0"]
vfs = 2
load = [{ engine = "rcs0", percent = 10 }, { function = 1, engine = "rcs0", percent = 20 },
        { engine = "vcs0", percent = 60 }, { engine = "vcs1", percent = 10 },
        { function = 2, engine = "ccs0", percent = 45 }]
)";

const std::string full_card = card + R"(
process = [{ pid = 7, name = "caf\u00e9\"", load_percent = { vcs0 = 100, vcs1 = 100 } }]
sensors = { clock_mhz = 2400, media_clock_mhz = 1200, power_w = 150 }
)";

// Each is as many percent busy as its place in the list, times ten.
const std::string four_gpus = R"([[device]]
address = "00:02.0"
pci_id = "8086:7d55"
integrated = true
load = [{ engine = "rcs0", percent = 10 }]
sensors = { power_w = 15 }
[[device]]
address = "03:00.0"
pci_id = "8086:56a0"
load = [{ engine = "rcs0", percent = 20 }]
[[device]]
address = "04:00.0"
vfs = 2
load = [{ engine = "rcs0", percent = 30 }]
[[device]]
address = "05:00.0"
vfs = 1
load = [{ engine = "rcs0", percent = 40 }]
)";

auto near(double percent) { return DoubleNear(percent, 0.5); }

Words lines_of(const std::string& text, char separator = '\n') {
  Words lines;
  std::istringstream in{text};
  for (std::string line; std::getline(in, line, separator);) lines.push_back(line);
  return lines;
}

Words fields_of(const std::string& line) {
  std::istringstream in{line};
  return {std::istream_iterator<std::string>{in}, {}};
}

double busy(const json& sample, const char* engine) {
  return sample.at("engines").at(engine).at("busy");
}

struct IntelGpuTop : TopFixture {
  IntelGpuTop() {
    dir.symlink("bin/intel_gpu_top", ZES_TOP);
    program = dir.path() / "bin/intel_gpu_top";
    use_scenario(full_card);
  }

  json first_sample(Words arguments = {}) const {
    arguments.insert(arguments.end(), {"-J", "-n1"});
    const auto outcome = top(arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return json::parse(outcome.out).at(0);
  }

  // Sends `signal` once `mark` has been written so many `times`.
  Outcome stopped(Words arguments, int signal, const std::string& mark, std::size_t times) const {
    arguments.insert(arguments.begin(), program);
    Process process{arguments, environment};
    const auto seen = [&] {
      const auto out = process.out_so_far();
      std::size_t count = 0;
      for (auto at = out.find(mark); at != std::string::npos; at = out.find(mark, at + 1)) ++count;
      return count;
    };
    for (int tries = 0; seen() < times && tries < 12'000; ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
    ::kill(process.pid(), signal);
    return process.wait();
  }
};

TEST_F(IntelGpuTop, N3N4AClassIsTheMeanOfItsEnginesWithTheVfsIncluded) {
  const auto sample = first_sample();
  EXPECT_THAT(busy(sample, "Render/3D"), near(30));
  EXPECT_THAT(busy(sample, "Video"), near(35));
  EXPECT_THAT(busy(sample, "Compute"), near(45));
  EXPECT_EQ(sample.at("engines").at("Blitter"), json({{"busy", 0}, {"unit", "%"}}));
  EXPECT_EQ(sample.at("frequency"), json({{"requested", 2400}, {"actual", 2400}, {"unit", "MHz"}}));
  EXPECT_THAT(sample.at("power").at("GPU").get<double>(), near(150));
  EXPECT_EQ(sample.size(), 5);
}

TEST_F(IntelGpuTop, AClientHasStringsAndTheSumOverAClass) {
  const auto client = first_sample().at("clients").at("7");
  EXPECT_EQ(client.at("name"), "café\"");
  EXPECT_EQ(client.at("pid"), "7");
  const std::string video = client.at("engine-classes").at("Video").at("busy");
  EXPECT_THAT(std::stod(video), near(70));
}

TEST_F(IntelGpuTop, JsonIsLaidOutWithTabsAndLeavesOutWhatIsNotMeasured) {
  use_scenario("[[device]]\nengines = ['ccs0']\n");
  const std::string sample =
      "\\{\n\t\"period\": \\{\n\t\t\"duration\": [0-9]+\\.[0-9]{6},\n\t\t\"unit\": \"ms\"\n\t\\},\n"
      "\t\"engines\": \\{\n\t\t\"Compute\": \\{\n\t\t\t\"busy\": 0\\.000000,\n"
      "\t\t\t\"unit\": \"%\"\n\t\t\\}\n\t\\},\n\t\"clients\": \\{\n\t\n\t\\}\n\\}";
  EXPECT_THAT(top({"-Jn2", "-s10"}).out,
              MatchesRegex("\\[\n\n" + sample + ",\n" + sample + "\n\\]\n"));
}

TEST_F(IntelGpuTop, PhysicalEnginesAreNumberedAcrossTiles) {
  use_scenario(R"([[device]]
engines = ["bcs0", "ccs0", "1:bcs0", "1:ccs0"]
load = [{ engine = "1:ccs0", percent = 70 }])");
  EXPECT_THAT(busy(first_sample({"-p"}), "Compute/1"), near(70));
  EXPECT_THAT(fields_of(lines_of(top({"-pn1"}).out).at(0)),
              ElementsAre("Freq", "MHz", "BCS/0", "BCS/1", "CCS/0", "CCS/1"));
}

TEST_F(IntelGpuTop, NetdataFindsBracesInColumn0AndSigintClosesTheArray) {
  const auto outcome = stopped({"-J", "-s", "20"}, SIGINT, "\n}", 3);
  EXPECT_EQ(outcome.status, 0);
  std::string object;
  std::size_t objects = 0;
  for (const auto& line : lines_of(outcome.out)) {
    if (line == "{") object.clear();
    if (line == "}" || line == "},") {
      EXPECT_THAT(busy(json::parse(object + '}'), "Compute"), near(45));
      ++objects;
    }
    object += line;
  }
  EXPECT_GE(objects, 3);
  EXPECT_EQ(json::parse(outcome.out).size(), objects);
}

TEST_F(IntelGpuTop, BeszelFindsItsHeadersAndThreeColumnsForEachClass) {
  const auto lines = lines_of(top({"-s", "50", "-l", "-n", "2"}).out);
  ASSERT_EQ(lines.size(), 4);
  EXPECT_THAT(fields_of(lines[0]),
              ElementsAre("Freq", "MHz", "Power", "W", "RCS", "BCS", "VCS", "VECS", "CCS"));
  const auto labels = fields_of(lines[1]);
  const auto values = fields_of(lines[3]);
  ASSERT_EQ(values.size(), labels.size());
  const auto engines_at = labels.size() - std::size_t{3} * 5;
  EXPECT_THAT(std::span(labels).first(engines_at), ElementsAre("req", "act", "gpu", "pkg"));
  EXPECT_EQ(values[3], "0.00");
  EXPECT_THAT(std::stod(values[2]), near(150));
  std::vector<double> loads;
  for (auto at = engines_at; at < values.size(); at += 3) loads.push_back(std::stod(values[at]));
  EXPECT_THAT(loads, ElementsAre(near(30), 0, near(35), 0, near(45)));
}

TEST_F(IntelGpuTop, UnraidTakesAllAfterTheLastCommaAsTheSecondSample) {
  const auto outcome =
      stopped({"-J", "-s", "200", "-d", "pci:slot=0000:03:00.0"}, SIGTERM, "\n}", 2);
  const auto comma = outcome.out.rfind("},\n{");
  ASSERT_NE(comma, std::string::npos) << "there is no second sample";
  const auto last = outcome.out.substr(comma + 2);
  EXPECT_THAT(busy(json::parse(last), "Render/3D"), near(30));
}

TEST_F(IntelGpuTop, FrigateGetsAMeasuredFirstSampleInAsciiWithoutWaitingForTheInterval) {
  program = SOURCE_DIR "/tools/deploy/intel_gpu_top-1.27";
  environment["PATH"] = std::filesystem::path{ZES_TOP}.parent_path();
  auto out = stopped({"-J", "-o", "-", "-s", "3600000"}, SIGTERM, "\n}", 1).out;
  EXPECT_TRUE(std::ranges::all_of(out, [](unsigned char byte) { return byte < 0x80; }));
  const auto samples = json::parse('[' + out + ']');  // it adds the brackets
  EXPECT_THAT(busy(samples.at(0), "Render/3D/0"), near(30));
  EXPECT_THAT(busy(samples.at(0), "Video/0"), near(60));
}

TEST_F(IntelGpuTop, AScriptGetsOneSampleWithAnIntervalOf0) {
  const auto samples = json::parse(top({"-s", "0", "-n", "1", "-m", "-J"}).out);
  ASSERT_EQ(samples.size(), 1);
  EXPECT_THAT(busy(samples[0], "Compute"), near(45));
}

TEST_F(IntelGpuTop, AClientsMemoryIsInItsRegion) {
  for (const std::string region : {"local", "system"}) {
    use_scenario(std::string{"[[device]]\nintegrated = "} +
                 (region == "system" ? "true" : "false") +
                 "\nprocess = [{ pid = 7, name = 'a', memory_mib = 3 }]");
    EXPECT_EQ(first_sample().at("clients").at("7").at("memory"),
              json({{region, {{"total", "3145728"}, {"resident", "3145728"}}}}));
  }
}

TEST_F(IntelGpuTop, ProcessesStandInForCountersThatTheKernelLacks) {
  const std::string old_xe = R"([[device]]
engines = ["rcs0", "vcs0", "vcs1"]
load = [{ engine = "vcs0", percent = 60 }]
fault = [{ kind = "no-counters" }]
sensors = { clock_mhz = 900 }
)";
  use_scenario(old_xe + "process = [{ pid = 8, name = 'a', load_percent = { vcs0 = 100 } }]");
  EXPECT_THAT(busy(first_sample(), "Video"), near(30));
  EXPECT_THAT(busy(first_sample({"-p"}), "Video/1"), near(30));
  EXPECT_THAT(top({"-n1"}).err, HasSubstr("the sum of the visible processes"));
  use_scenario(old_xe);
  EXPECT_EQ(busy(first_sample(), "Render/3D"), 0);
}

TEST_F(IntelGpuTop, CsvHasOnlyMeasuredColumnsAndTheLastFormatWins) {
  use_scenario(card);
  const auto lines = lines_of(top({"-Jc", "-n2", "-s20"}).out);
  ASSERT_EQ(lines.size(), 3);
  EXPECT_EQ(lines[0], "RCS %,BCS %,VCS %,VECS %,CCS %");
  EXPECT_THAT(std::stod(lines_of(lines[2], ',').at(2)), near(35));
}

TEST_F(IntelGpuTop, FiltersChooseTheGpu) {
  use_scenario(four_gpus);
  EXPECT_THAT(busy(first_sample({"-s10"}), "Render/3D"), near(20));
  for (const auto& [filter, percent] : std::initializer_list<std::pair<const char*, double>>{
           {"pci", 10},
           {"pci:card=2", 30},
           {"pci:vendor=Intel,device=discrete", 20},
           {"pci:vendor=8086,device=E211,card=1", 40},
           {"pci:slot=0000:05:00.0", 40},
           {"sys:/sys/devices/pci0000:00/0000:00:02.0/0000:04:00.0/drm/card1", 30},
           {"sriov", 30},
           {"sriov:device=e211,card=1,pf=0,vf=0", 40}}) {
    EXPECT_THAT(busy(first_sample({"-s10", "-d", filter}), "Render/3D"), near(percent)) << filter;
  }
  for (const auto* filter : {"pci:vendor=1002", "pci:card=4", "pci:slot=09:00.0", "sriov:vf=2",
                             "sriov:pf=1", "sys:/sys/kernel", "drm:/dev/dri/card9"}) {
    const auto outcome = top({"-n1", "-d", filter});
    EXPECT_EQ(outcome.status, 1) << filter;
    EXPECT_EQ(outcome.out, "") << filter;
  }
}

TEST_F(IntelGpuTop, TheProcessorsPackageIsNotCalledTheGpusPower) {
  use_scenario(four_gpus);
  const auto power = first_sample({"-dpci:device=integrated"}).at("power");
  EXPECT_THAT(power.at("Package").get<double>(), near(15));
  EXPECT_FALSE(power.contains("GPU"));
}

TEST_F(IntelGpuTop, ListGivesNodesAndAFilterForEachCard) {
  FakeTree tree;
  tree.add_card({});
  tree.add_card({.address = "0000:04:00.0", .index = 1});
  environment["ZES_SHIM_BACKEND"] = std::nullopt;
  environment["ZES_SHIM_ROOT"] = tree.path();
  const auto outcome = top({"-L"});
  EXPECT_THAT(lines_of(outcome.out),
              ElementsAre(MatchesRegex("card0 {20}.* pci:vendor=8086,device=E211,card=0"),
                          StartsWith("└─renderD128"), EndsWith("device=E211,card=1"),
                          StartsWith("└─renderD129")));
  EXPECT_EQ(outcome.err, "");
}

TEST_F(IntelGpuTop, TheSubcommandWritesAFileAndSaysThatItsDataIsSimulated) {
  program = ZES_TOP;
  const auto file = dir.write("out.json", std::string(9999, 'x'));
  const auto outcome = top({"intel_gpu_top", "-Jn1", "-o", file});
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("simulated"));
  EXPECT_THAT(busy(json::parse(read_file(file)).at(0), "Compute"), near(45));
  EXPECT_THAT(top({"intel_gpu_top", "-o", file + "/x"}).err, HasSubstr("out.json/x"));
}

TEST_F(IntelGpuTop, N9MissingEngineDataIsAFailureWithItsReasonNeverZeros) {
  for (const auto& [fault, explanation] :
       std::initializer_list<std::pair<std::string, const char*>>{
           {"denied", "clear the mock's 'denied' fault"},
           {"no-counters", "counters"},
           {"unobserved", "unset ZES_SHIM_POWER"}}) {
    use_scenario("[[device]]\nfault = [{ kind = '" + fault + "' }]\n");
    const auto outcome = top({"-Jn2", "-s10"});
    EXPECT_EQ(outcome.status, 1) << fault;
    EXPECT_EQ(outcome.out, "") << fault;
    EXPECT_THAT(outcome.err, HasSubstr("no engine data")) << fault;
    EXPECT_THAT(outcome.err, HasSubstr(explanation));
  }
}

TEST_F(IntelGpuTop, WrongUsageNamesTheMistake) {
  for (const auto& [word, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"-x", "not understood: -x"},
           {"--json", "no long options"},
           {"card0", "not understood: card0"},
           {"-s", "-s needs a value"},
           {"-s-1", "'-1' is not a whole number"},
           {"-n-1", "'-1' is not a whole number"},
           {"-dcard0", "begins with drm:"},
           {"-ddrm:card0", "must begin with /"},
           {"-dpci:crad=0", "'crad=0' is not understood"},
           {"-dpci:slot=03:00.0,card=0", "no other key"}}) {
    const auto outcome = top({"-n1", word});
    EXPECT_EQ(outcome.status, 2) << word;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_THAT(top({"-h"}).out, HasSubstr("-d FILTER"));
}

}  // namespace
}  // namespace zes::test::intel_gpu_top
