// A running flag that xe keeps from before VFs came, or from before a GT reset (N1, N3, N9).

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "kernel/direct_reader.hpp"
#include "kernel/loads.hpp"
#include "support/process.hpp"

namespace zes::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

auto share_near(double share) {
  return testing::Optional(testing::DoubleNear(share, half_a_point));
}

class StuckPf : public testing::TestWithParam<IdleRecord> {
 protected:
  static constexpr std::size_t ccs0 = 6;
  static constexpr auto unknown = std::nullopt;

  // xe sees the PF run, and then gets no word of it from the firmware.
  StuckPf() {
    card.set_idle_record(GetParam());
    load(0, 400);
    DirectReader{}.measure(ccs0, 500ms);
    load(0, 0);
    card.set_vfs(3);
  }

  void load(unsigned function, unsigned permille) const {
    card.set_load(function, card.engines()[ccs0], permille);
  }

  bool is_stuck() const { return GetParam() != IdleRecord::whole; }

  StandIn card;
};

INSTANTIATE_TEST_SUITE_P(IdleRecords, StuckPf,
                         testing::Values(IdleRecord::whole, IdleRecord::ratio_only,
                                         IdleRecord::nothing));

TEST_P(StuckPf, IsUnknownAndUnbilledUntilItWorksAtAnyPollingRate) {
  load(1, 300);
  DirectReader fast;
  DirectReader slow;
  for (auto [reader, pause] : {std::pair{&fast, 1ms}, {&slow, 1000ms}}) {
    EXPECT_THAT(reader->measure(ccs0, pause).functions[1], share_near(0.3));
    const auto seen = reader->measure(ccs0, pause);
    EXPECT_THAT(seen.functions,
                ElementsAre(is_stuck() ? unknown : std::optional{0.0}, share_near(0.3), 0.0, 0.0));
    EXPECT_NEAR(seen.total, 0.3, half_a_point);
    EXPECT_LE(reader->sweep(ccs0)[0].activeTime, pause == 1ms ? 10'000U : 0U);
  }

  load(0, 200);
  EXPECT_THAT(slow.measure(ccs0, 1000ms).functions[1], share_near(0.3));
  EXPECT_THAT(slow.measure(ccs0, 1000ms).functions,
              ElementsAre(share_near(0.2), share_near(0.3), 0.0, 0.0));
  EXPECT_EQ(slow.device().meter().discontinuities(), 0U);
}

// Where the firmware writes its ratio alone, nothing tells the flag from work.
TEST_P(StuckPf, AloneIsKnownByItsTotalTicks) {
  const std::array<std::optional<double>, 3> expected{0.0, 1.0, unknown};
  const auto seen = DirectReader{}.measure(ccs0, 1000ms).functions[0];
  EXPECT_NEAR(seen.value_or(-1), expected.at(static_cast<int>(GetParam())).value_or(-1),
              half_a_point);
}

TEST_P(StuckPf, ShowsInZesTopItsRecordingAndTheDoctor) {
  load(1, 300);
  const TempDir dir;
  const std::string file = dir.path() / "stuck.jsonl";
  ASSERT_EQ(run({ZES_TOP, "record", "-n", "2", file}).status, 0);
  for (const auto& outcome :
       {run({ZES_TOP, "--json", "-n", "1"}), run({ZES_TOP, "replay", "--json", "-n", "1", file})}) {
    const auto shown = nlohmann::json::parse(outcome.out).at("devices").at(0);
    const auto engine = [&](int function) { return shown["functions"][function]["engines"][ccs0]; };
    EXPECT_EQ(engine(0).at("busy").is_null(), is_stuck());
    EXPECT_EQ(engine(0).value("reason", "").ends_with("stuck at full load"), is_stuck());
    EXPECT_NEAR(engine(1).at("busy"), 0.3, half_a_point);
    EXPECT_EQ(engine(2).at("busy"), 0);
    EXPECT_NEAR(shown["engines"][ccs0].at("busy"), 0.3, half_a_point);
    EXPECT_EQ(shown["functions"][0]["engines"][0].at("busy"), 0);
  }

  const auto doctor = run({ZES_TOP, "doctor", "-d", "0"});
  EXPECT_EQ(doctor.status, is_stuck() ? 1 : 0) << doctor.out;
  if (is_stuck()) {
    EXPECT_THAT(doctor.out, testing::ContainsRegex("FAIL +shares +the kernel's counter of the PF"));
  }
}

using GtReset = testing::TestWithParam<bool>;
INSTANTIATE_TEST_SUITE_P(ForgetsFunctions, GtReset, testing::Bool());

TEST_P(GtReset, LeavesRunningFunctionsUnknownOnlyIfTheFirmwareForgetsThem) {
  StandIn card;
  card.forget_functions_at_reset(GetParam());
  card.set_vfs(2);
  card.set_load(0, card.engines()[0], 200);
  card.set_load(1, card.engines()[0], 300);
  DirectReader reader;
  EXPECT_THAT(reader.measure(0, 40ms).functions,
              ElementsAre(share_near(0.2), share_near(0.3), 0.0));

  card.reset_gts();
  reader.measure(0, 40ms);
  const auto seen = reader.measure(0, 40ms);
  if (GetParam()) {
    EXPECT_THAT(seen.functions, ElementsAre(std::nullopt, std::nullopt, 0.0));
    EXPECT_THAT(run({ZES_TOP, "-n", "1"}).out, HasSubstr("VF 1 on rcs0 is stuck"));
  } else {
    EXPECT_THAT(seen.functions, ElementsAre(share_near(0.2), share_near(0.3), 0.0));
  }
}

TEST(TrueLoads, AreNeverTakenForStuckInTurnsOrUnderSkewedStamps) {
  for (const int skew_us : {-500, 0, 500}) {
    StandIn card;
    card.run_in_rounds_us(250'000);
    card.skew_stamps_us(skew_us);
    card.set_vfs(2);
    card.set_load(1, card.engines()[0], 900);
    card.set_load(2, card.engines()[0], 100);
    DirectReader reader;
    reader.measure(0, 250ms);
    EXPECT_THAT(reader.measure(0, 2ms).functions,
                ElementsAre(0.0, share_near(0.9), share_near(0.1)));
    EXPECT_EQ(reader.device().meter().read().value().ledger->stuck_us(0, 1), 0U);
  }
}

}  // namespace
}  // namespace zes::test
