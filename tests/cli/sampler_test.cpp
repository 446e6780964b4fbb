// Marks, and what sampling costs: calls, descriptors and a card's sleep.
#include <dlfcn.h>

#include <cstdlib>
#include <thread>

#include "top_fixture.hpp"
#include "unit/sysfs/fake_tree.hpp"
#include "zes-top/model/marks.hpp"
#include "zes-top/source/live_source.hpp"

namespace zes::test {
namespace {

using testing::HasSubstr;
using top::MarkKind;

using Marks = std::vector<std::optional<MarkKind>>;
constexpr auto over = MarkKind::over_share;
constexpr auto limit = MarkKind::at_limit;
constexpr auto unmarked = std::nullopt;

// One engine. A function is entitled to an eighth, as with 7 VFs, unless `entitled` says otherwise.
top::DeviceSample card_with(const std::vector<double>& loads, std::vector<double> entitled = {}) {
  entitled.resize(loads.size(), 0.125);
  top::DeviceSample device{.busy = {0.0}};
  for (std::size_t index = 0; index < loads.size(); ++index) {
    *device.busy[0] += loads[index];
    device.functions.push_back(
        {.busy = {loads[index]}, .entitlement_use = {loads[index] / entitled[index]}});
  }
  return device;
}

Marks marks_of(const top::DeviceSample& device) {
  Marks marks;
  for (std::size_t index = 0; index < device.functions.size(); ++index) {
    marks.push_back(top::mark_on_engine(device, index, 0));
  }
  return marks;
}

TEST(MarkOnEngine, IdleVfsMakeNobodyOver) {
  EXPECT_EQ(marks_of(card_with({0.5, 0.5, 0})), (Marks{limit, limit, unmarked}));
  EXPECT_EQ(marks_of(card_with({0.8, 0.2, 0})), (Marks{over, limit, unmarked}));
  EXPECT_EQ(marks_of(card_with({0.995, 0.005})), (Marks{over, unmarked}));
  EXPECT_EQ(marks_of(card_with({1, 0})), (Marks{limit, unmarked}));
  EXPECT_EQ(marks_of(card_with({0.8, 0.2}, {0.2, 0.05})), (Marks{limit, limit}));
}

TEST(MarkOnEngine, FollowsTheDocumentedThresholds) {
  EXPECT_EQ(marks_of(card_with({0.74, 0.2})), (Marks{unmarked, unmarked}));
  EXPECT_EQ(marks_of(card_with({0.76, 0.2})), (Marks{over, limit}));
  EXPECT_EQ(marks_of(card_with({0.999, 0.001})), (Marks{limit, unmarked}));
  EXPECT_EQ(marks_of(card_with({0.62, 0.38})), (Marks{limit, limit}));
  EXPECT_EQ(marks_of(card_with({0.63, 0.37})), (Marks{over, limit}));
  EXPECT_EQ(marks_of(card_with({0.79, 0.21}, {0.4, 0.4})), (Marks{limit, unmarked}));
  EXPECT_EQ(marks_of(card_with({0.81, 0.19}, {0.4, 0.4})), (Marks{over, unmarked}));
  EXPECT_EQ(marks_of(card_with({0.89, 0.11}, {0.98, 0.125})), (Marks{limit, unmarked}));
}

TEST(MarkOnEngine, N9AnUnknownValueMakesNoMark) {
  const auto unknown = fail(Cause::unavailable, "unknown");
  auto device = card_with({0.8, 0.2});
  device.functions[1].entitlement_use[0] = unknown;
  EXPECT_EQ(marks_of(device), (Marks{limit, unmarked}));
  device.busy[0] = unknown;
  EXPECT_EQ(marks_of(device), (Marks{unmarked, unmarked}));
}

TEST(FindMark, TakesTheEngineThatTheFunctionUsesMost) {
  const top::DeviceSample device{
      .busy = {1, 1, 1},
      .functions = {{.busy = {0.2, 0.8, 0.2}, .entitlement_use = {1, 4, 1}},
                    {.busy = {0.8, 0.2, 0.8}}}};
  EXPECT_EQ(top::find_mark(device, 0).value().engine, 1);
}

TEST(ShareBetween, N7ATinyIntervalIsUnknown) {
  EXPECT_FALSE(top::share_between({0, 5000}, {999, 5999}));
  EXPECT_EQ(top::share_between({0, 5000}, {500, 6000}), 0.5);
}

// In this process: a card with one engine and 3 VFs, and one with no VFs.
top::Sysman mock_sysman() {
  const TempDir dir;
  const auto file = dir.write(
      "gpu.toml", "[[device]]\nengines = ['ccs0']\nvfs = 3\nsensors.clock_mhz = 900\n[[device]]");
  ::setenv("ZES_SHIM_BACKEND", ("mock:" + file).c_str(), 1);
  EXPECT_NE(::dlopen(SHIM_LIBRARY, RTLD_NOW), nullptr);
  auto sysman = top::Sysman::open().value();
  ::unsetenv("ZES_SHIM_BACKEND");
  return sysman;
}

// Counts the calls of one function of shim.h.
template <auto Member>
struct Counted {
  static inline std::remove_reference_t<decltype(top::Sysman{}.*Member)> real;
  static inline int calls = 0;

  static void install(top::Sysman& sysman) {
    real = sysman.*Member;
    sysman.*Member = [](auto... arguments) {
      ++calls;
      return real(arguments...);
    };
  }
};

TEST(SamplerCalls, AreOnlyThoseThatTheViewNeedsAndSeldomForWhatSeldomChanges) {
  using Profiles = Counted<&top::Sysman::get_profile>;
  using Entitlements = Counted<&top::Sysman::get_entitlements>;
  using Reasons = Counted<&top::Sysman::explain>;
  auto sysman = mock_sysman();
  Profiles::install(sysman);
  Entitlements::install(sysman);
  Reasons::install(sysman);

  ASSERT_TRUE(top::LiveSource(sysman, {.extras = {false, false, false}}).start());
  EXPECT_EQ(Profiles::calls + Entitlements::calls, 0);

  top::LiveSource source{sysman};
  ASSERT_TRUE(source.start());
  Profiles::calls = Entitlements::calls = Reasons::calls = 0;
  constexpr int samples = 200;
  for (int done = 0; done < samples; ++done) ASSERT_TRUE(source.next());
  EXPECT_EQ(Entitlements::calls, samples);  // none for the card without VFs
  EXPECT_LT(Profiles::calls + Reasons::calls, samples);
}

// Takes samples in which every engine is `percent` full.
struct LoadedSource {
  LoadedSource(const top::Sysman& sysman, top::Extras extras)
      : source{with_load(sysman), {.extras = extras}} {
    EXPECT_TRUE(source.start());
  }

  void sample(int samples, std::uint64_t percent) {
    for (int done = 0; done < samples; ++done) {
      load = {load.activeTime + percent, load.timestamp + 100};
      EXPECT_TRUE(source.next());
    }
  }

  static top::Sysman with_load(top::Sysman sysman) {
    static const auto real = sysman.api.Engine.pfnGetActivity;
    sysman.api.Engine.pfnGetActivity = [](auto engine, auto* stats) {
      const auto result = real(engine, stats);
      *stats = load;
      return result;
    };
    return sysman;
  }

  static inline zes_engine_stats_t load{.timestamp = 1};
  top::LiveSource source;
};

TEST(SamplerCalls, TheScreenReadsProfilesAgainOnlyOfACardThatIsShownOrFilling) {
  using Profiles = Counted<&top::Sysman::get_profile>;
  auto sysman = mock_sysman();
  Profiles::install(sysman);
  LoadedSource shown{sysman, {}};
  LoadedSource hidden{sysman, {}};
  hidden.source.set_card_in_view({.bus = 0xff});
  const auto calls_in = [](LoadedSource& screen, std::uint64_t percent) {
    Profiles::calls = 0;
    screen.sample(1, percent);
    return Profiles::calls;
  };
  std::this_thread::sleep_for(std::chrono::seconds{2});  // the first of 4 functions falls due
  EXPECT_GT(calls_in(shown, 0), 0);
  EXPECT_EQ(calls_in(hidden, 0), 0);
  EXPECT_GT(calls_in(hidden, 50), 0);
}

TEST(SamplerCalls, TheScreenReadsTheClockOfACalmCardOutOfViewAtEveryFourthSample) {
  auto sysman = mock_sysman();
  static const auto real = sysman.api.Frequency.pfnGetState;
  static int calls = 0;
  sysman.api.Frequency.pfnGetState = [](auto clock, auto* state) {
    ++calls;
    return real(clock, state);
  };
  LoadedSource screen{sysman, {}};
  const auto calls_in_8_samples = [&](std::uint64_t percent) {
    calls = 0;
    screen.sample(8, percent);
    return calls;
  };
  EXPECT_EQ(calls_in_8_samples(0), 8);
  screen.source.set_card_in_view({.bus = 0xff});
  EXPECT_EQ(calls_in_8_samples(0), 2);
  EXPECT_EQ(calls_in_8_samples(50), 8);
}

TEST(SamplerCalls, TheScreenAsksForEntitlementOnlyOfACardThatIsFilling) {
  using Entitlements = Counted<&top::Sysman::get_entitlements>;
  auto sysman = mock_sysman();
  Entitlements::install(sysman);
  LoadedSource screen{sysman, {.calm_entitlement = false}};
  const auto calls_in = [&](int samples, std::uint64_t percent) {
    Entitlements::calls = 0;
    screen.sample(samples, percent);
    return Entitlements::calls;
  };
  EXPECT_EQ(calls_in(20, 49), 10);
  EXPECT_EQ(calls_in(20, 49), 0);
  EXPECT_EQ(calls_in(20, 50), 20);
}

TEST(SamplerCalls, N9ARefusedEntitlementOrOwnerCostsOnlyItself) {
  auto sysman = mock_sysman();
  const auto refuse = [](auto... /*arguments*/) {
    return ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS;
  };
  sysman.get_entitlements = refuse;
  sysman.get_owner = refuse;
  top::LiveSource source{sysman};
  ASSERT_TRUE(source.start());
  std::this_thread::sleep_for(std::chrono::milliseconds{5});
  const auto card = source.next().value().value().devices.at(0);
  EXPECT_EQ(card.functions.at(1).busy.at(0), 0.0);
  EXPECT_EQ(card.functions.at(1).entitlement_use.at(0).error().cause, Cause::permission);
  EXPECT_EQ(card.owners_problem.value().cause, Cause::permission);
}

TEST(SamplerCalls, N9AVfThatGoesInMidReadingIsUnknown) {
  auto sysman = mock_sysman();
  static const auto real = sysman.api.Engine.pfnGetActivityExt;
  static bool is_gone = false;
  sysman.api.Engine.pfnGetActivityExt = [](auto engine, auto* count, auto* stats) {
    const auto result = real(engine, count, stats);
    if (is_gone) *count = std::min(*count, 3U);
    return result;
  };
  top::LiveSource source{sysman};
  ASSERT_TRUE(source.start());
  is_gone = true;
  const auto card = source.next().value().value().devices.at(0);
  EXPECT_THAT(card.functions.at(3).busy.at(0).error().reason, HasSubstr("disabled"));
}

using TopDefaults = TopFixture;

TEST_F(TopDefaults, TheDemoShowsAStutter) {
  const auto rows = top({"--demo", "--csv", "-n5", "-s50"}).out;
  EXPECT_THAT(rows, testing::ContainsRegex("cad-desktop[^\n]*waiting"));
  EXPECT_THAT(rows, testing::ContainsRegex("build-7[^\n]*at-limit"));
}

TEST_F(TopDefaults, ASuspendedCardIsLeftAsleepUnlessExactIsGiven) {
  FakeTree tree;
  const FakeCard card;
  tree.add_card(card);
  tree.remove(card.pmu_dir());
  tree.write("proc/1/comm", "init\n");
  tree.write(card.dir() + "/power/control", "auto\n");
  tree.write(card.dir() + "/power/runtime_status", "suspended\n");
  tree.write(card.dir() + "/power/runtime_suspended_time", "5\n");
  environment["ZES_SHIM_ROOT"] = tree.path();
  EXPECT_THAT(top({"--json", "-n1", "-s5"}).out, HasSubstr(R"("state":"asleep")"));
  EXPECT_THAT(top({"--json", "-n1", "-s5", "--exact"}).out, HasSubstr(R"("state":"observed")"));
}

TEST_F(TopDefaults, TheDescriptorLimitIsRaisedButNotForAProgram) {
  const auto outcome = shell(R"(ulimit -Sn 64; ulimit -Hn 200
    "$0" exec -- bash -c 'ulimit -Sn'
    coproc TOP { exec "$0" --demo -s5; }
    read -r <&"${TOP[0]}"; grep 'open files' "/proc/$TOP_PID/limits"; kill "$TOP_PID")");
  EXPECT_THAT(outcome.out, testing::ContainsRegex("^64\nMax open files +200 +200"));
}

}  // namespace
}  // namespace zes::test
