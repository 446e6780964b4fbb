#include <gmock/gmock.h>

#include "backend/mock/mock_backend.hpp"
#include "support/temp_dir.hpp"
#include "unit/mock/mock_rig.hpp"

namespace zes::test {
namespace {

using namespace std::literals;
using testing::ElementsAre;

// "LINE: cause"
std::string refusal(std::string_view scenario) {
  const TempDir folder;
  const auto path = folder.write("s.toml", scenario);
  const auto backend = mock::open_backend({path});
  if (backend) return "accepted";
  EXPECT_EQ(backend.error().cause, Cause::invalid);
  EXPECT_THAT(backend.error().reason, testing::StartsWith(path + ":"));
  return describe(backend.error()).substr(path.size() + 1);
}

using Cases = std::initializer_list<std::pair<std::string, std::string>>;

void expect_refusals(std::string_view before, Cases cases) {
  for (const auto& [text, expected] : cases) {
    EXPECT_THAT(refusal(std::string{before} + text), testing::StartsWith(expected)) << text;
  }
}

TEST(Scenario, ReadsTheFrozenVersion1Identity) {
  const auto rig = MockRig::named(SOURCE_DIR "/tests/unit/mock/version-1.toml");
  const auto& info = rig.card().info();
  EXPECT_EQ(info.address.str(), "0001:3a:00.0");
  EXPECT_EQ(std::tuple(info.vendor_id, info.device_id, info.tiles), std::tuple(0x8086, 0x0bd5, 2U));
  EXPECT_EQ(info.name + "/" + info.driver, "Test card/i915");
  EXPECT_EQ(rig.card().engines()->front().name(), "rcs0");
  EXPECT_EQ(rig.card().engines()->back(), (EngineId{1, EngineClass::compute, 0}));

  rig.advance(4s);
  ASSERT_EQ(rig.card().check_binding(), 2U);
  EXPECT_EQ(rig.card().owner(2).value(), (Owner{"container", "web"}));
  EXPECT_EQ(rig.card().function_info(2)->vram_quota_bytes, 4ULL << 30);
  EXPECT_EQ(rig.card().memory_use(2)->used_bytes, 100U << 20);
  EXPECT_TRUE(rig.card().memory_use(2)->on_device);
  EXPECT_EQ(rig.card().owner(1).value(), std::nullopt);
  EXPECT_EQ(rig.card().function_info(1)->vram_quota_bytes, std::nullopt);
  EXPECT_EQ(cause_of(rig.card().memory_use(1)), Cause::unsupported);  // N9

  EXPECT_TRUE(rig.cards.at(1)->info().integrated);
  EXPECT_EQ(rig.cards[1]->owner(0).value(), (Owner{"vm", "desk"}));
  EXPECT_FALSE(rig.cards[1]->memory_use(0)->on_device);
}

TEST(Scenario, PlaysTheFrozenVersion1Timeline) {
  const auto rig = MockRig::named(SOURCE_DIR "/tests/unit/mock/version-1.toml");
  rig.advance(10s);
  // The sine's mean is 40%. The square begins 1 s into its 2 s at the top.
  EXPECT_THAT(rig.busy_ms(), ElementsAre(1000, 0, 0, 0, 4000, 0, 0, 0, 0, 0, 0, 0, 0, 0, 500));
  RawCounters counters;
  EXPECT_EQ(rig.cards.at(1)->check_binding(), 0U);
  EXPECT_EQ(cause_of(rig.cards[1]->read(counters)), Cause::permission);
}

TEST(Scenario, ReadsTheFrozenVersion1SensorsAndProcesses) {
  const auto rig = MockRig::named(SOURCE_DIR "/tests/unit/mock/version-1.toml");
  rig.advance(5s);  // tile 0 has a mean load of (10% + 20%) / 4, and tile 1 is idle
  EXPECT_EQ(rig.card().schedule(2).quantum_ms, 32U);
  EXPECT_EQ(rig.card().schedule(2).priority, "low");

  auto& sensors = *rig.card().sensors();
  const auto clocks = sensors.clocks().value();
  ASSERT_EQ(clocks.size(), 4);
  EXPECT_EQ(clocks[0].read()->requested_mhz, 375);
  EXPECT_EQ(clocks[0].read()->actual_mhz, 350);
  EXPECT_EQ(clocks[0].read()->throttle, (Throttle{true, true, true, true}));
  EXPECT_EQ(clocks[1].read()->actual_mhz, 900);
  EXPECT_EQ(clocks[2].read()->throttle, Throttle{});
  EXPECT_EQ(sensors.memories()->at(1).facts.size_bytes, 8ULL << 30);
  EXPECT_EQ(sensors.memories()->at(1).read(), 100U << 20);
  EXPECT_EQ(sensors.energy_meters()->at(0).read(), 150'000'000U);  // 30 W at (10% + 40%) / 5
  EXPECT_DOUBLE_EQ(sensors.plain[temperature_kind]()->at(0).read().value(), 33.75);
  EXPECT_EQ(sensors.plain[temperature_kind]()->at(1).read(), 45);

  const auto client = rig.card().clients()->at(0);
  EXPECT_EQ(std::tuple(client.pid, client.name), std::tuple(77U, "ffmpeg"));
  EXPECT_EQ(client.memory_bytes, 64U << 20);
  EXPECT_EQ(client.classes[0].value().busy, 150'000'000);  // half of 10%, for 3 s
}

TEST(Scenario, ReadsEveryExampleInTheManual) {
  const auto page = read_file(SOURCE_DIR "/docs/simulate.md");
  const auto fence = "```toml\n"sv;
  int examples = 0;
  for (auto at = page.find(fence); at != std::string::npos; at = page.find(fence, at), ++examples) {
    at += fence.size();
    EXPECT_EQ(refusal(page.substr(at, page.find("```", at) - at)), "accepted");
  }
  EXPECT_GE(examples, 2);
}

TEST(Scenario, TakesWhatPeopleAndWindowsWrite) {
  const auto rig = MockRig::from(
      "\xef\xbb\xbfversion = 1.0\r\nclock = 'manual'\r\n[device]\r\naddress = '0A:00.0'\r\n"
      "pci_id = '8086:E20B'\r\nengines = ['0:ccs0']\r\nvfs = 1.0\r\n"
      "[[device.load]]\r\nengine = 'ccs0'\r\npercent = 40\r\n"
      "[[device.load]]\r\nfunction = 1\r\nengine = 'ccs0'\r\npercent = 40.0");
  EXPECT_EQ(rig.card().info().address.str(), "0000:0a:00.0");
  EXPECT_EQ(rig.card().info().device_id, 0xe20b);
  rig.advance(1s);
  EXPECT_THAT(rig.busy_ms(), ElementsAre(400, 400));
}

TEST(Scenario, GivesBareDevicesDefaults) {
  const auto rig = MockRig::from(repeat("[[device]]\n", 64));
  ASSERT_EQ(rig.cards.size(), 64);
  EXPECT_EQ(rig.cards[1]->info().address.str(), "0000:04:00.0");
  EXPECT_EQ(rig.card().info().driver, "xe");
  EXPECT_EQ(rig.card().info().device_id, 0xe211);
  EXPECT_EQ(rig.card().check_binding(), 0U);
}

TEST(Scenario, MayDescribeAMachineWithNoGpu) {
  const auto scan = MockRig::from("device = []").backend->scan().value();
  EXPECT_TRUE(scan.cards.empty());
  EXPECT_EQ(scan.absence.value().reason, "the mock scenario has no device");
}

TEST(Scenario, LetsLoadsFillAnEngineAndChangeHands) {
  EXPECT_EQ(refusal(std::string{small_card} + R"(load = [
    { function = 0, engine = "ccs0", percent = 33.3 }, { engine = "rcs0", percent = 0.2 },
    { function = 1, engine = "ccs0", percent = 33.3 }, { function = 1, engine = "rcs0", percent = 83.9 },
    { function = 2, engine = "ccs0", percent = 33.4 }, { function = 2, engine = "rcs0", percent = 15.9 },
    { function = 0, engine = "ccs0", percent = 66.6, at_s = 1 },
    { function = 1, engine = "ccs0", percent = 0, at_s = 1 }])"),
            "accepted");
}

TEST(Scenario, RefusesABadTopLevel) {
  expect_refusals("", {{"", "1: the scenario has no [[device]]"},
                       {"novel = 1\nversion = 2",
                        "2: version 2 needs a newer zes-shim; this one reads version 1"},
                       {"[[devices]]", "1: unknown key 'devices'; did you mean 'device'?"},
                       {"zzz = 1", "1: unknown key 'zzz'; expected one of version, clock, device"},
                       {"clock = 'Manual'", "1: unknown clock 'Manual'; did you mean 'manual'?"},
                       {"device = [1]", "1: 'device' takes tables, not a number"},
                       {repeat("[[device]]\n", 65), "65: more than 64 devices"}});
}

TEST(Scenario, RefusesABadDevice) {
  expect_refusals(
      "[[device]]\n",
      {{"adress = ''", "2: unknown key 'adress'; did you mean 'address'?"},
       {"vf = 3", "2: unknown key 'vf'; did you mean 'vfs'?"},
       {"address = '03:00'", "2: '03:00' is not a PCI address"},
       {"pci_id = 'e211'", "2: 'e211' is not a PCI id"},
       {"pci_id = '8086:1e211'", "2: '8086:1e211' is not a PCI id"},
       {"[[device]]\naddress = '03:00.0'", "3: two devices are at 0000:03:00.0"},
       {"engines = []", "2: a device has 1 to 64 engines, not 0"},
       {"engines = [" + repeat("'ccs0',", 65) + "]", "2: a device has 1 to 64 engines, not 65"},
       {"engines = ['ccs0',\n'0:ccs0']", "3: engine ccs0 is listed twice"},
       {"engines = ['gpu']", "2: 'gpu' is not an engine"},
       {"engines = ['ccs0', '2:ccs0']", "2: tile 1 has no engine"},
       {"vfs = 64", "2: 'vfs' must be from 0 to 63, not 64"},
       {"vfs = 1.5", "2: 'vfs' takes a whole number, not 1.5"},
       {"vfs = 8\n[[device]]\naddress = '03:01.0'", "2: 8 VFs do not fit"},
       {"vfs = 1\naddress = 'ff:1f.7'", "2: 1 VFs do not fit"},
       {"function = [{function=0},\n{function=0}]", "3: function 0 is described twice"},
       {"function = [{function=1}]", "2: there is no function 1"},
       {"function = [{function=0, owner_kind='vm'}]", "2: missing key 'owner'"},
       {"function = [{function=0, vram_quota_mib=1, vram_used_mib=2}]",
        "2: 'vram_used_mib' is more"},
       {"vf_change = [{at_s=1, vfs=1},\n{at_s=1, vfs=2}]", "3: the VF count changes twice"}});
}

TEST(Scenario, RefusesABadLoad) {
  const auto second = "percent = 60\n[[device.load]]\nengine = 'ccs0'\n"s;
  expect_refusals(
      "[[device]]\nvfs = 1\n[[device.load]]\nengine = 'ccs0'\n",
      {{"", "3: missing key 'percent'"},
       {"precent = 1", "5: unknown key 'precent'; did you mean 'percent'?"},
       {"low = 1", "5: unknown key 'low'; did you mean 'low_percent'?"},
       {"percent = '40'", "5: 'percent' takes a number, not a string"},
       {"percent = nan", "5: 'percent' must be from 0 to 100, not nan"},
       {"percent = -1", "5: 'percent' must be from 0 to 100, not -1"},
       {"function = 2", "5: there is no function 2"},
       {"percent = 1\nperiod_s = 1", "6: 'period_s' needs a 'wave'"},
       {"percent = 1\nwave = 'sine'\nduty_percent = 1",
        "7: 'duty_percent' needs wave = \"square\""},
       {"percent = 1\nwave = 'sine'\nperiod_s = 0", "7: 'period_s' must be from 0.001"},
       {"percent = 1\nwave = 'sine'\nlow_percent = 2", "7: 'low_percent' must be from 0 to 1,"},
       {"percent = 1\n[[device.load]]\nengine = 'ccs1'", "7: 0000:03:00.0 has no engine 'ccs1'"},
       {second + "percent = 1", "6: function 0 already has a load on ccs0, from line 3"},
       {second + "function = 1\npercent = 40.1", "9: the loads on ccs0 add up to 100.1%"},
       {second + "function = 1\npercent = 41\nat_s = 9", "9: the loads on ccs0 add up to 101%"}});
}

TEST(Scenario, RefusesABadFault) {
  expect_refusals(
      "[[device]]\n[[device.fault]]\n",
      {{"kind = 'step_back'", "3: unknown kind 'step_back'; did you mean 'step-back'?"},
       {"kind = 'lumps'", "2: fault 'lumps' needs an 'ms'"},
       {"kind = 'lost'\nms = 1", "4: fault 'lost' takes no 'ms'"},
       {"kind = 'reset'\nuntil_s = 1", "4: fault 'reset' happens once"},
       {"kind = 'lost'\nat_s = 1\nuntil_s = 1", "5: 'until_s' must be later than 'at_s'"},
       {"kind = 'lost'\n[[device.fault]]\nkind = 'lost'\nat_s = 5",
        "4: fault 'lost' overlaps the one on line 2"}});
}

TEST(Scenario, RefusesSleepWithVfs) {
  expect_refusals(
      "[[device]]\n",
      {{"vfs = 1\nfault = [{kind='asleep'}]", "3: a device with VFs enabled cannot be 'asleep'"},
       {"fault = [{kind='unobserved'}]\nvf_change = [{at_s=9, vfs=1}]", "3: a device with VFs"},
       {"fault = [{kind='asleep', until_s=9}]\nvf_change = [{at_s=9, vfs=1}]", "accepted"}});
}

TEST(Scenario, RefusesBadSensors) {
  expect_refusals(
      "[[device]]\n[device.sensors]\n",
      {{"power = 1", "3: unknown key 'power'; did you mean 'power_w'?"},
       {"power_w = [1]", "3: 'power_w' takes a number, or two: [idle, full]"},
       {"power_w = '1'", "3: 'power_w' takes a number, not a string"},
       {"power_w = [2, 1]", "3: 'power_w' is [idle, full], so it may not fall"},
       {"clock_mhz = 1\nthrottle = ['termal']", "4: unknown throttle 'termal'; did you mean"},
       {"throttle = ['thermal']", "3: 'throttle' needs 'clock_mhz'"},
       {"throttle_percent = 1", "3: 'throttle_percent' needs 'throttle'"},
       {"memory_used_mib = 1", "3: 'memory_used_mib' needs 'memory_mib'"},
       {"memory_mib = 8\nmemory_used_mib = [1, 9]", "4: 'memory_used_mib' must be from 0 to 8,"}});
}

TEST(Scenario, RefusesABadProcess) {
  const auto process = "[[device.process]]\npid = 1\nname = 'a'\n"s;
  const auto greedy = "load_percent = {ccs0 = 60}\n"s;
  expect_refusals(
      "[[device]]\n" + process,
      {{"[[device.process]]\nname = 'b'", "5: missing key 'pid'"},
       {"until_s = 0", "5: 'until_s' must be later than 'at_s'"},
       {"load_percent = 5", "5: 'load_percent' takes a table, not a number"},
       {"load_percent = {ccs1 = 5}", "5: 0000:03:00.0 has no engine 'ccs1'"},
       {greedy + process + greedy + "at_s = 3", "9: the processes' parts of ccs0 add up to 120%"},
       {greedy + "until_s = 3\n" + process + greedy + "at_s = 3", "accepted"},
       {repeat(process, 1024), "3074: more than 1024 processes"}});
}

TEST(Preset, DefaultIsAnArcProWithNamedVms) {
  const auto rig = MockRig::named("");
  EXPECT_EQ(rig.backend->name(), "mock");
  EXPECT_TRUE(rig.backend->simulated());
  EXPECT_EQ(rig.card().info().name, "Arc Pro B60");
  EXPECT_EQ(rig.card().info().address.str(), address);
  EXPECT_EQ(rig.card().check_binding(), 7U);
  EXPECT_EQ(rig.card().owner(4).value(), (Owner{"vm", "build-7"}));
}

TEST(Preset, IgpuIsIntegrated) { EXPECT_TRUE(MockRig::named("igpu").card().info().integrated); }

TEST(Preset, TwoTileHas63Vfs) {
  const auto rig = MockRig::named("two-tile");
  EXPECT_EQ(rig.card().info().tiles, 2);
  EXPECT_EQ(rig.read().functions, 64);
  EXPECT_EQ(rig.card().function_info(63)->address.str(), "0000:3a:07.7");
}

TEST(Preset, UnknownOneListsTheKnownAndATomlNameIsAFile) {
  EXPECT_THAT(mock::open_backend({"arc"}).error().reason,
              testing::HasSubstr("'arc'; the presets are arc-pro, igpu, two-tile"));
  EXPECT_EQ(mock::open_backend({"absent.toml"}).error().reason,
            "absent.toml: No such file or directory");
}

}  // namespace
}  // namespace zes::test
