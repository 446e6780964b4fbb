// What a polling client learns of a card's functions, and how many descriptors that takes.

#include <gmock/gmock.h>

#include <chrono>
#include <thread>

#include "kernel/polling_client.hpp"

namespace zes::test {
namespace {

using testing::HasSubstr;

// With all 7 enabled, no disabled VF is left to give the mirror away.
using RefusingFirmware = testing::TestWithParam<unsigned>;
INSTANTIATE_TEST_SUITE_P(Vfs, RefusingFirmware, testing::Values(3, 7));

// N3, N9
TEST_P(RefusingFirmware, CostsThePerVfCallsAndNotTheTotal) {
  StandIn card;
  PollingClient client;
  client.poll(card);
  const auto enable_and_load = [&](bool refuse) {
    card.set_vfs(0);
    card.refuse_function_counters(refuse);
    card.set_vfs(GetParam());
    auto loads = program(card, distinct_load);
    std::this_thread::sleep_for(std::chrono::seconds{1});
    return loads;
  };

  auto loads = enable_and_load(/*refuse=*/true);
  const auto seen = client.measure(card);
  expect_totals(seen, card, loads);
  EXPECT_EQ(seen.vf_count.value, GetParam());
  EXPECT_EQ(seen.functions.result, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  EXPECT_EQ(seen.function_count.result, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  EXPECT_EQ(seen.vfs.result, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  EXPECT_EQ(client.entitlement(card, 1, 0).result, ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  EXPECT_THAT(client.explain(card, ZES_SHIM_TOPIC_VF_ACTIVITY).reason, HasSubstr("firmware"));

  loads = enable_and_load(/*refuse=*/false);
  expect_loads(client.measure(card), card, loads);
}

// 9 engines and 64 functions.
class With63Vfs : public testing::Test {
 protected:
  static constexpr unsigned counters = 576;

  void SetUp() override {
    card.set_vfs(63);
    loads = program(card, [](unsigned engine, unsigned function) {
      return function % 9 == engine ? 20 + 20 * (function / 9) + engine : 0;
    });
  }

  StandIn card{slot_with_63_vfs};
  Loads loads;
  PollingClient client;
};

TEST_F(With63Vfs, ActivityFitsUnder1024DescriptorsAndEntitlementDoesNotDisturbIt) {
  client.limit_descriptors(1024);
  client.poll(card);
  EXPECT_EQ(client.explain(card, ZES_SHIM_TOPIC_ENTITLEMENT).result,
            ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE);
  expect_loads(client.measure(card), card, loads);
  EXPECT_EQ(client.descriptors(), counters);
}

// Under the second limit the counters would fit, but leave the program next to nothing.
TEST_F(With63Vfs, TooLowALimitIsAClearErrorThatTakesNoDescriptors) {
  for (const unsigned limit : {512U, counters + 10}) {
    client.limit_descriptors(limit);
    client.poll(card);
    expect_failure(client.measure(card), ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE);
    const auto status = client.explain(card, ZES_SHIM_TOPIC_ENGINE_ACTIVITY);
    EXPECT_THAT(status.reason, HasSubstr(std::to_string(counters)));
    EXPECT_THAT(status.remedy, HasSubstr("ulimit -n"));
    EXPECT_EQ(client.descriptors(), 0);
  }
  client.limit_descriptors(1024);
  expect_loads(client.measure(card), card, loads);
}

class WithUnequalQuanta : public testing::Test {
 protected:
  void SetUp() override {
    card.set_vfs(2);
    card.set_quantum_ms(0, 64);
    card.set_quantum_ms(1, 32);
    card.set_quantum_ms(2, 32);
    client.poll(card);
  }

  StandIn card;
  PollingClient client;
};

// N1
TEST_F(WithUnequalQuanta, ALoneBusyVfUsesFourTimesItsEntitlement) {
  constexpr unsigned vcs0 = 2;
  constexpr unsigned ccs0 = 6;
  const auto loads = program(card, [](unsigned engine, unsigned function) {
    return (engine == ccs0 && function == 1) || (engine == vcs0 && function == 0) ? 1000 : 0;
  });
  expect_loads(client.measure(card), card, loads);

  EXPECT_NEAR(client.entitlement(card, 1, ccs0).use, 4, 4 * half_a_point);
  EXPECT_NEAR(client.entitlement(card, 0, vcs0).use, 2, 2 * half_a_point);
  const auto idle = client.entitlement(card, 2, ccs0);
  EXPECT_EQ(idle.result, ZE_RESULT_SUCCESS);
  EXPECT_EQ(idle.use, 0);
}

TEST_F(WithUnequalQuanta, ProfilesFollowTheAdministrator) {
  using testing::FieldsAre;
  constexpr std::uint64_t a_third_of_24_gib = 8ULL << 30U;
  EXPECT_THAT(client.profile(card, 0), FieldsAre(ZE_RESULT_SUCCESS, "low", 64, ZES_SHIM_UNKNOWN));
  EXPECT_THAT(client.profile(card, 2), FieldsAre(ZE_RESULT_SUCCESS, "low", 32, a_third_of_24_gib));
  EXPECT_EQ(client.profile(card, 3).result, ZE_RESULT_ERROR_NOT_AVAILABLE);

  card.set_pf_priority("high");
  card.set_quantum_ms(0, 0);
  EXPECT_THAT(client.profile(card, 0), FieldsAre(ZE_RESULT_SUCCESS, "high", 0, ZES_SHIM_UNKNOWN));
}

}  // namespace
}  // namespace zes::test
