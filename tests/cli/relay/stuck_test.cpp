// A stuck counter in what zes-top makes of snapshots: samples, bills, metrics and a VF's stream.

#include <nlohmann/json.hpp>

#include "cli/metrics_page.hpp"
#include "cli/relay/publish_fixture.hpp"
#include "unit/stream/load.hpp"
#include "zes-top/model/sampler.hpp"
#include "zes-top/publish/vf_stream.hpp"

namespace zes::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// The load of `load_at`, but for the PF's counter on ccs0, which is stuck from the start.
Snapshot stuck_at(std::uint64_t second) {
  auto snapshot = stream::load_at(second);
  auto& totals = *snapshot.cards[0].totals;
  totals.busy_us[1] -= std::exchange((*totals.function_busy_us)[1][0], 0);
  totals.stuck_us = {{0, 0}, {second * stream::second_us, 0}};
  return snapshot;
}

using StuckCounter = PublishFixture;

TEST_F(StuckCounter, IsUnknownInAReplayAndNamedInItsReport) {
  const auto file = dir.write("stuck.jsonl", encode(stuck_at(0)) + encode(stuck_at(1)));
  const auto card = nlohmann::json::parse(top({"replay", "--json", file}).out)["devices"][0];
  const auto& pf = card["functions"][0]["engines"];
  EXPECT_EQ(pf[0]["busy"], 0);
  EXPECT_EQ(pf[1]["busy"], nullptr);
  EXPECT_EQ(pf[1]["reason"], "the kernel's counter of the PF on ccs0 is stuck at full load");
  EXPECT_EQ(card["functions"][1]["engines"][1]["busy"], 0.3);
  EXPECT_EQ(card["engines"][1]["busy"], 0.3);
  EXPECT_THAT(top({"report", file}).out, HasSubstr("the PF on ccs0 is stuck"));
}

TEST_F(StuckCounter, HasAWarningInPlaceOfItsSeries) {
  top::Sampler sampler;
  sampler.add(stuck_at(0));
  const auto sample = sampler.add(stuck_at(1));
  top::Accounts accounts;
  const auto page = page_after(accounts, sample);
  EXPECT_THAT(page, HasSubstr(R"(topic="stuck",reason="the kernel's counter of the PF on ccs0)"));
  EXPECT_THAT(page, HasSubstr(R"(engine="ccs0",class="compute",function="1")"));
  EXPECT_THAT(page, Not(HasSubstr(R"(engine="ccs0",class="compute",function="0")")));
}

TEST_F(StuckCounter, ShowsInAVfsStreamOnlyIfItIsItsOwn) {
  top::VfWatch watch{{0, 3, 0, 1}};
  top::VfStream vf;
  const auto stuck_us = [&](Snapshot host, std::uint64_t own_us) {
    host.cards[0].totals->stuck_us[1][1] = own_us;
    watch.update(host);
    return vf.next(watch).cards[0].totals->stuck_us;
  };
  EXPECT_THAT(stuck_us(stuck_at(1), 700), testing::IsEmpty());
  EXPECT_THAT(stuck_us(stuck_at(2), 700), testing::IsEmpty());
  EXPECT_EQ(stuck_us(stuck_at(3), 1'000'700), (FunctionTimes{{0}, {1'000'000}}));
}

}  // namespace
}  // namespace zes::test
