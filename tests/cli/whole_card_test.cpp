// Fans, limits and the link, from a scenario to each output, also by way of a recording.
#include <nlohmann/json.hpp>

#include "cli/metrics_page.hpp"
#include "cli/top_fixture.hpp"
#include "snapshot/codec.hpp"
#include "zes-top/model/sampler.hpp"
#include "zes-top/output/words.hpp"

namespace zes::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

struct WholeCard : TopFixture {
  WholeCard() {
    use_scenario(R"([[device]]
engines = ["rcs0", "vcs0"]
fault = [{ kind = "wedged" }]
[device.sensors]
clock_mhz = [400, 2400]
clock_range_mhz = [600, 2000]
memory_mib = 8192
power_w = 120
power_limit_w = 190
peak_limit_w = 380
fan_rpm = 1450
link_generation = 3
link_width = 4
bar_mib = 256
)");
  }

  std::string last_line_recorded(const std::string& name) const {
    const auto outcome = top({"record", "-n5", "-s100", dir.path() / name});
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    const auto text = read_file(dir.path() / name);
    return text.substr(text.rfind('\n', text.size() - 2) + 1);
  }
};

TEST_F(WholeCard, TheTableAndJsonShowTheLimitBesideTheDrawAndTheLink) {
  EXPECT_THAT(top({"--table", "-n1", "-s50"}).out,
              HasSubstr("120/190 W, fan 1450 rpm\nlink PCIe 3.0 x4"));
  const auto card = nlohmann::json::parse(top({"--json", "-n1", "-s50"}).out).at("devices").at(0);
  EXPECT_EQ(card.at("powers").at(0).at("limit_watts"), 190);
  EXPECT_EQ(card.at("link").dump(),
            R"({"generation":3,"max_generation":5,"max_width":8,"width":4})");
}

TEST_F(WholeCard, TheExporterHasThem) {
  const auto card = decode(last_line_recorded("one.jsonl")).value().cards.at(0);
  top::Accounts accounts;
  const std::string device = R"({device="0000:03:00.0")";
  EXPECT_THAT(page_after(accounts, top::Sampler{}.add({.cards = {card}})),
              AllOf(HasSubstr("zes_fan_rpm" + device + R"(,fan="0"} 1450)"),
                    HasSubstr("zes_power_limit_watts" + device +
                              R"(,tile="0",domain="card",level="peak"} 380)"),
                    Not(HasSubstr("burst")), HasSubstr("zes_link_lanes" + device + "} 4"),
                    HasSubstr("zes_link_max_generation" + device + "} 5")));
}

TEST_F(WholeCard, AProgramGetsTheSameFromARecording) {
  const auto first = nlohmann::json::parse(last_line_recorded("first.jsonl")).at("cards").at(0);
  EXPECT_EQ(first.at("clock_ranges").at(0).at("value").at("max_mhz"), 2000);
  EXPECT_EQ(first.at("healths").at(0).at("value").at("wedged"), true);
  EXPECT_EQ(first.at("schedulers").size(), 2);
  environment["ZES_SHIM_BACKEND"] = "replay:" + (dir.path() / "first.jsonl").string();
  EXPECT_EQ(top({"record", "-n1", "-s20", dir.path() / "second.jsonl"}).status, 0);
  const auto text = read_file(dir.path() / "second.jsonl");
  const auto second = nlohmann::json::parse(text.substr(0, text.find('\n'))).at("cards").at(0);
  for (const auto* key :
       {"fan_meters", "power_limits", "clock_ranges", "schedulers", "bars", "links", "healths"}) {
    EXPECT_EQ(second.at(key), first.at(key)) << key;
  }
}

TEST_F(WholeCard, TheDoctorNotesASlowLinkASmallBarAndAWedgedCard) {
  EXPECT_THAT(top({"doctor"}).out,
              AllOf(HasSubstr("runs at PCIe 3.0 x4, and the card can do PCIe 5.0 x8"),
                    HasSubstr("only 256M"), HasSubstr("wedged")));
  EXPECT_THAT(top({"doctor", "--demo"}).out,
              AllOf(Not(HasSubstr("PCIe")), Not(HasSubstr("BAR")), Not(HasSubstr("wedged"))));
}

TEST(IntegratedMeter, IsWrittenInReleasedWordsAndMayReadNoWatts) {
  const auto card_at = [](std::uint64_t us) {
    CardState card{.info = {.integrated = true}, .functions = std::vector<FunctionState>(1)};
    card.sensors.energy_meters->push_back({{}, EnergyScope::gpu, EnergyCount{7, us}});
    const auto line = encode({.cards = {card}});
    EXPECT_THAT(line, HasSubstr(R"("scope":"tile")"));
    return decode(line).value().cards.at(0).sensors;
  };
  const auto before = card_at(1);
  const auto sensors = top::sensors_between(&before, card_at(1'000'001), false);
  EXPECT_EQ(sensors.powers.value().at(0).scope, EnergyScope::gpu);
  EXPECT_EQ(top::sensor_readings(sensors).at(2).value, "0.0 W");
}

}  // namespace
}  // namespace zes::test
