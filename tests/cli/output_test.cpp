// What scripts get: JSON against its schema, and CSV.
#include <nlohmann/json.hpp>

#include "top_fixture.hpp"
#include "unit/sysfs/fake_tree.hpp"
#include "zes-top/output/formats.hpp"

namespace zes::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

// The quanta give the PF half of an engine, and each VF a quarter. Keys may follow.
const std::string shared_card = R"([[device]]
engines = ["rcs0", "ccs0"]
vfs = 2
function = [{ function = 0, quantum_ms = 100 },
  { function = 1, quantum_ms = 50, preempt_timeout_us = 1000, priority = "low", vram_quota_mib = 2, owner = "=a\"\n\u009b" },
  { function = 2, quantum_ms = 50 }]
load = [{ function = 1, engine = "ccs0", percent = 75 }, { function = 2, engine = "ccs0", percent = 25 }]
process = [{ pid = 7, name = "\u001b[2J", memory_mib = 1 }]
)";

const std::string all_sensors = R"([device.sensors]
clock_mhz = 2000
throttle = ["thermal"]
memory_mib = 8
memory_used_mib = 3
power_w = 120
temperature_c = 61
fan_rpm = 1450
)";

// The published schema lets later versions add keys. This copy lets nothing by.
void forbid_other_keys(json& schema) {
  if (schema.contains("properties")) schema["additionalProperties"] = false;
  if (!schema.contains("definitions")) return;
  for (auto& definition : schema["definitions"]) forbid_other_keys(definition);
}

struct JsonOutput : TopFixture {
  std::string line() const { return top({"--json", "-n1", "-s50"}).out; }
  json first_card() const { return json::parse(line()).at("devices").at(0); }

  // `definition` is empty for a sample.
  Outcome validate(const std::vector<std::string>& lines, const std::string& definition = {}) {
    auto schema = json::parse(read_file(JSON_SCHEMA));
    forbid_other_keys(schema);
    if (!definition.empty()) schema.update(json(schema["definitions"][definition]));
    std::vector<std::string> command{JSON_VALIDATOR, dir.write("schema", schema.dump())};
    for (const auto& text : lines) {
      command.insert(command.end(), {"-i", dir.write(std::to_string(command.size()), text)});
    }
    return run(command);
  }
};

TEST_F(JsonOutput, EveryStateFitsTheSchemaAndHasNoKeyThatItLacks) {
  const std::string lone_card = "[[device]]\nprocess = [{ pid = 7, name = 'a' }]\n";
  const auto fault = [](const std::string& kind) { return "fault = [{ kind = " + kind + " }]\n"; };
  const std::vector<std::pair<std::string, std::string>> states{
      {shared_card + all_sensors, "over-share"},
      {shared_card + fault("'denied'"), R"("partial")"},
      {shared_card + fault("'no-vf-counters'"), R"("busy":null)"},
      {lone_card + fault("'asleep'") + all_sensors, R"("asleep")"},
      {lone_card + fault("'unobserved'") + all_sensors, R"("unobserved")"}};
  std::vector<std::string> lines;
  for (const auto& [scenario, sign] : states) {
    use_scenario(scenario);
    EXPECT_THAT(lines.emplace_back(line()), HasSubstr(sign));
  }

  // The real backend, with a name that is not UTF-8, and then with its card unbound.
  FakeTree tree;
  const FakeCard card;
  tree.add_card(card);
  tree.set_vfs(card, 1);
  tree.remove(card.pmu_dir());
  tree.symlink("proc/42/fd/3", "/dev/dri/renderD128");
  tree.write("proc/42/fdinfo/3", "drm-client-id: 1\ndrm-pdev: 0000:03:00.0\n");
  tree.write("proc/42/comm", "a\xff\x1b\n");
  environment["ZES_SHIM_BACKEND"] = "sysfs";
  environment["ZES_SHIM_ROOT"] = tree.path();
  EXPECT_THAT(lines.emplace_back(line()), HasSubstr("a\uFFFD\uFFFD"));
  environment["LINK"] = tree.path() / card.dir() / "driver";
  lines.push_back(
      shell(R"("$0" --json -s20 | { read -r && rm "$LINK" && grep -m1 '"lost"'; })").out);

  const auto outcome = validate(lines);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(JsonOutput, TheListFitsItsSchemaButAnUnknownKeyDoesNot) {
  use_scenario(shared_card);
  auto list = json::parse(top({"list", "--json"}).out);
  auto with_more = list;
  with_more["devices"][0]["functions"][1]["owner"]["surplus"] = 1;
  EXPECT_EQ(validate({list.dump()}, "list").status, 0);
  EXPECT_THAT(validate({with_more.dump()}, "list").err, HasSubstr("'surplus' was unexpected"));
}

TEST_F(JsonOutput, GivesTheProgrammedSensors) {
  use_scenario(shared_card + all_sensors);
  const auto card = first_card();
  EXPECT_EQ(card.at("clocks").at(0).at("actual_mhz"), 2000);
  EXPECT_EQ(card.at("clocks").at(0).at("throttle"), json::array({"thermal"}));
  EXPECT_EQ(card.at("memories").at(0).at("used_bytes"), 3U << 20U);
  EXPECT_NEAR(card.at("powers").at(0).at("watts").get<double>(), 120, 0.1);
  EXPECT_EQ(card.at("temperatures").at(0).at("celsius"), 61);
  EXPECT_EQ(card.at("fans").at(0).at("rpm"), 1450);
}

TEST_F(JsonOutput, GivesEachTemperatureItsTile) {
  const auto outcome = top({"--backend", "mock:two-tile", "--json", "-n", "1", "-s", "50"});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto sample = nlohmann::json::parse(outcome.out);
  std::vector<int> tiles;
  for (const auto& sensor : sample.at("devices").at(0).at("temperatures")) {
    if (sensor.at("site") == "gpu") tiles.push_back(sensor.at("tile"));
  }
  EXPECT_EQ(tiles, (std::vector{0, 1}));
}

TEST_F(JsonOutput, N9GivesTheProgrammedProfilesAndSaysWhatIsMissing) {
  use_scenario(shared_card);
  const auto card = first_card();
  const auto& first = card.at("functions").at(1);
  EXPECT_EQ(first.at("quantum_ms"), 50);
  EXPECT_EQ(first.at("priority"), "low");
  EXPECT_EQ(first.at("vram_quota_bytes"), 2U << 20U);
  EXPECT_TRUE(card.at("functions").at(2).at("priority").is_null());
  EXPECT_THAT(card.at("powers_reason").get<std::string>(), HasSubstr("power_w"));
}

TEST_F(JsonOutput, GivesEntitlementUseAndMarks) {
  use_scenario(shared_card);
  // A busy machine may stall zes-top between two counters, so one sample of several must be right.
  const auto lines = top({"--json", "-n5", "-s50"}).out;
  EXPECT_THAT(
      lines,
      testing::ContainsRegex(
          R"("entitlement_use":(2\.9|3\.0)[0-9]*,"wait_ms":50.0\}\],"mark":\{"kind":"over-share")"));
  EXPECT_THAT(lines, HasSubstr(R"("mark":{"kind":"waiting","engine":"ccs0","tile":0})"));
}

TEST_F(JsonOutput, N9EntitlementWaitsWhileAnotherCardLacksDescriptors) {
  use_scenario(shared_card + "[[device]]\nfault = [{ kind = 'out-of-descriptors' }]");
  const auto engine = first_card().at("functions").at(1).at("engines").at(1);
  EXPECT_NEAR(engine.at("busy").get<double>(), 0.75, 0.001);
  EXPECT_TRUE(engine.at("entitlement_use").is_null());
  EXPECT_THAT(engine.at("entitlement_use_reason").get<std::string>(), HasSubstr("open files"));
}

top::Sample csv_sample(const std::string& owner) {
  const auto unknown = fail(Cause::unsupported, "no counter, sorry");
  return {
      .time = std::chrono::system_clock::time_point{std::chrono::seconds{1767268800}},
      .interval = std::chrono::seconds{1},
      .devices = {{.identity = {{0, 3, 0, 0}, "Arc", "xe", {{1, EngineClass::compute, 0}}},
                   .busy = {1.0},
                   .functions = {{{0, PciAddress{0, 3, 0, 0}}, {unknown}, {unknown}},
                                 {{1, PciAddress{0, 3, 0, 1}, {{"vm", owner}}}, {0.25}, {1.0}}}},
                  {.identity = {{0, 4, 0, 0}},
                   .problem = Error{Cause::lost, "unbound"},
                   .state = top::DeviceState::lost}}};
}

TEST(CsvView, WritesTheDocumentedColumns) {
  const std::string lead = "2026-01-01T12:00:00.000Z,1.000000,false,0000:";
  EXPECT_EQ(
      top::csv_format.sample(csv_sample("db"), {.with_header = true}),
      "time,interval_s,simulated,device,state,function,address,owner_kind,owner,tile,engine,"
      "class,busy,entitlement_use,mark,reason\r\n" +
          lead + "03:00.0,observed,0,0000:03:00.0,,,1,ccs0,compute,,,,\"no counter, sorry\"\r\n" +
          lead +
          "03:00.0,observed,1,0000:03:00.1,vm,db,1,ccs0,compute,0.250000,1.000000,at-limit,\r\n" +
          lead + "03:00.0,observed,total,,,,1,ccs0,compute,1.000000,,,\r\n" + lead +
          "04:00.0,lost,total,,,,,,,,,,unbound\r\n");
}

TEST(CsvView, ANameIsOneCellAndNeverAFormula) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"=1+1", "'=1+1"},
      {"+a", "'+a"},
      {"-a", "'-a"},
      {" @a", " '@a"},
      {"build-7", "build-7"},
      {"a;=b", R"("a;'=b")"},
      {R"(a,"b")", R"("a,""b""")"},
      {"\t=a\r\n\xff", "\uFFFD=a\uFFFD\uFFFD\uFFFD"}};
  for (const auto& [name, cell] : cases) {
    EXPECT_THAT(top::csv_format.sample(csv_sample(name), {}),
                HasSubstr(",vm," + cell + ",1,ccs0,"));
  }
}

using CsvOutput = TopFixture;

TEST_F(CsvOutput, HasOneHeaderAndTheTotalWithoutPerVfCounters) {
  use_scenario(shared_card + "fault = [{ kind = 'no-vf-counters' }]");
  const auto rows = top({"--csv", "-n2", "-s20"}).out;
  EXPECT_EQ(rows.rfind("time,"), 0);
  EXPECT_EQ(std::ranges::count(rows, '\n'), 1 + 2 * (3 + 1) * 2);
  EXPECT_THAT(rows, testing::ContainsRegex(",total,,,,0,ccs0,compute,(1.000|0.999)"));
}

TEST_F(CsvOutput, ASignalOrAClosedPipeEndsItCleanly) {
  use_scenario(shared_card);
  EXPECT_EQ(shell(R"("$0" --csv -s5 | head -n1)").status, 0);
  environment["ROWS"] = dir.path() / "rows";
  for (const std::string signal : {"INT", "TERM"}) {
    const auto outcome = shell(R"(rm -f "$ROWS"; "$0" --csv -s5 >"$ROWS" &
      until [ -s "$ROWS" ]; do sleep 0.01; done; kill -)" +
                               signal + R"( $!; wait $! && cat "$ROWS")");
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(std::ranges::count(outcome.out, '\n') % 8, 1);
    EXPECT_THAT(outcome.out, testing::EndsWith("\r\n"));
  }
}

}  // namespace
}  // namespace zes::test
