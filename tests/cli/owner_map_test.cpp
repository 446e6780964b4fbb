// --owners, `zes-top list`, and -d with a DRM node.
#include "zes-top/source/owner_map.hpp"

#include <nlohmann/json.hpp>

#include "top_fixture.hpp"
#include "unit/sysfs/fake_tree.hpp"

namespace zes::test {
namespace {

using testing::HasSubstr;
using top::OwnerMap;
using top::OwnerNames;
using OwnersOption = TopFixture;
using ListCommand = TopFixture;

const std::string frozen_map = CLI_DATA_DIR "/owners-v1.toml";

std::string name_of_vf_1(const OwnerMap& map) {
  Snapshot host{.cards = {{.functions = std::vector<FunctionState>{{PciAddress{0, 3, 0, 1}}}}}};
  map.apply(host);
  return host.cards[0].functions->front().owner.value().value_or(Owner{}).name;
}

TEST(ParseOwnerNames, ReadsTheFrozenVersion1) {
  const OwnerNames names{{{0, 3, 0, 1}, "build-7"},
                         {{0, 3, 0, 2}, "Zoë, \"CAD\""},
                         {{0, 3, 0, 3}, "no quotes"},
                         {{0, 10, 0, 1}, "upper case"}};
  EXPECT_EQ(top::parse_owner_names(read_file(frozen_map), "map").value(), names);
}

TEST(ParseOwnerNames, TakesAWindowsFileAndCleansNames) {
  EXPECT_EQ(top::parse_owner_names("\xef\xbb\xbf 03:00.1=\"a\\u001b[2J\"\r\n", "map").value(),
            (OwnerNames{{{0, 3, 0, 1}, "a\uFFFD[2J"}}));
}

TEST(ParseOwnerNames, AnErrorNamesTheFileTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"'3:0' = 'a'", "'3:0' is not a PCI address"},
      {"03:00.2 = 101", "takes a string"},
      {"03:00.2 = ' '", "is empty"},
      {"0000:03:00.1 = 'b'", "named twice"},
      {"version = 2", "up to version 1"},
      {"03:00.2 = build", "parsing"}};
  for (const auto& [line, cause] : cases) {
    const auto names = top::parse_owner_names("03:00.1 = 'a'\n" + line, "map");
    ASSERT_FALSE(names) << line;
    EXPECT_THAT(names.error().reason, AllOf(testing::StartsWith("map:2: "), HasSubstr(cause)));
  }
}

TEST(OwnerMap, FollowsItsFileAndKeepsTheLastGoodNames) {
  const TempDir dir;
  auto map = OwnerMap::open(dir.write("map", "03:00.1 = 'first'")).value();
  const auto refreshes = [&] {
    map.refresh();
    return !map.problem();
  };
  dir.write("map", "03:00.1 = 'broken");
  EXPECT_FALSE(refreshes());
  EXPECT_FALSE(refreshes());
  dir.remove("map");
  EXPECT_FALSE(refreshes());
  EXPECT_EQ(name_of_vf_1(map), "first");
  dir.write("map", "03:00.1 = 'second'");
  EXPECT_TRUE(refreshes());
  EXPECT_EQ(name_of_vf_1(map), "second");
}

TEST_F(OwnersOption, AnEntryWinsOverADetectedOwnerAndMayComeFromAPipe) {
  const auto outcome = shell(R"("$0" --demo --json -n1 -s5 --owners <(echo '03:00.1 = "mine"'))");
  EXPECT_EQ(outcome.err, "");
  EXPECT_THAT(outcome.out, HasSubstr(R"(00.1","owner":{"kind":"map","name":"mine"})"));
  EXPECT_THAT(outcome.out, HasSubstr(R"(00.2","owner":{"kind":"vm","name":"llm-serve"})"));
}

TEST_F(OwnersOption, AFileThatBreaksIsReportedOnceAndOneThatIsMendedShows) {
  environment["MAP"] = dir.write("map", "03:00.1 = 'first'");
  const auto outcome = shell(R"(
    put() { echo "$1" >"$MAP.new" && mv "$MAP.new" "$MAP"; }
    "$0" --demo --csv -s5 --owners "$MAP" 2>&1 | {
      grep -qm1 first && put broken && grep -m1 zes-top: &&
        ! head -n 500 | grep -e zes-top: -e cad-desktop &&
        put "03:00.1 = 'second'" && grep -qm1 second
    })");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, HasSubstr("/map:1: "));
}

TEST_F(OwnersOption, AMissingFileIsWrongUsage) {
  const auto outcome = top({"--demo", "--owners", "absent.toml"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("absent.toml: No such file"));
}

TEST_F(ListCommand, ShowsCardsVfsAndOwnersWithoutPerfRights) {
  use_scenario(R"([[device]]
name = "First"
vfs = 2
function = [{ function = 2, owner = "db\u001b" }]
fault = [{ kind = "denied" }]
[[device]]
name = "Second"
)");
  const auto outcome = top({"list", "--owners", dir.write("map", "03:00.0 = 'host'")});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out,
            "SIMULATED (mock data)\n"
            "0000:03:00.0  First  (xe)\n"
            "  PF     0000:03:00.0  host (map)\n"
            "  VF 1   0000:03:00.1  -\n"
            "  VF 2   0000:03:00.2  db\uFFFD (vm)\n"
            "0000:04:00.0  Second  (xe)\n"
            "  no VFs are enabled\n");
}

TEST_F(ListCommand, RefusesWhatOnlyAMonitorCanDo) {
  for (const auto* word : {"--csv", "-n1", "more"}) {
    EXPECT_EQ(top({"list", "--demo", word}).status, 2) << word;
  }
}

TEST_F(ListCommand, TakesADrmNodeForTheDevice) {
  FakeTree tree;
  tree.add_card({});
  tree.add_card({.address = "0000:0a:00.0", .index = 1});
  tree.symlink("dev/dri/by-path/pci-0000:0a:00.0-card", "../card1");
  tree.symlink("dev/dri/absolute", "/dev/dri/by-path/pci-0000:0a:00.0-card");
  environment["ZES_SHIM_ROOT"] = tree.path();
  for (const auto* node : {"card1", "renderD129", "/dev/dri/renderD129", "/dev/dri/absolute",
                           "/dev/dri/by-path/pci-0000:0a:00.0-card"}) {
    const auto cards = nlohmann::json::parse(top({"list", "--json", "-d", node}).out).at("devices");
    ASSERT_EQ(cards.size(), 1) << node;
    EXPECT_EQ(cards[0].at("address"), "0000:0a:00.0") << node;
  }
  const auto outcome = top({"-d", "card7"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("DRM node card7"));
}

}  // namespace
}  // namespace zes::test
