// ZES_SHIM_POWER=sleep, on a model of runtime power management with a clock of its own.

#include <map>
#include <utility>

#include "backend/sysfs/sleep/sleepy_card.hpp"
#include "unit/sysfs/machine.hpp"

namespace zes::test {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;

// A GPU with one engine, whose ticks are milliseconds.
struct DozingGpu {
  void touch() {
    wakeups += asleep ? 1 : 0;
    asleep = false;
    touched = now;
  }

  // In steps of 100 ms.
  void pass(milliseconds time) {
    for (; time > 0ms; time -= 100ms) {
      suspended_ms += asleep && !working && !pinned ? 100 : 0;
      busy_ms += working ? 100 : 0;
      now += 100ms;
      if (working || references > 0) touch();
      asleep = !pinned && now - touched >= 1s;
    }
  }

  void publish() {
    replace("power/runtime_status", asleep ? "suspended\n" : "active\n");
    if (tells_time) replace("power/runtime_suspended_time", std::to_string(suspended_ms));
  }

  // Overwriting a file would make ext4 flush it.
  void replace(const std::string& name, const std::string& text) {
    if (std::exchange(published[name], text) == text) return;
    tree.remove(name);
    tree.write(name, text);
  }

  std::map<std::string, std::string> published;
  TempDir tree;
  Time now{1h};
  Time touched = now;
  bool working = false;
  bool pinned = false;  // as by a display
  bool asleep = false;
  bool tells_time = true;
  int references = 0;
  int wakeups = 0;
  std::uint32_t vfs = 0;
  std::uint64_t suspended_ms = 0;
  std::uint64_t busy_ms = 0;
};

// What one process sees of it.
struct DozingCard final : Card {
  explicit DozingCard(DozingGpu& behind) : gpu{behind} {
    for_each_kind([this]<typename Kind>(const Kind& kind) {
      finders[kind] = [] { return SensorList<Kind>{}; };
    });
    finders.clocks = [this] { return clocks(); };
    finders.memories = [this] { return memories(); };
  }

  const CardInfo& info() const override { return facts; }
  Time now() const override { return gpu.now; }
  Result<std::uint32_t> check_binding() override { return gpu.vfs; }
  Result<> check_vf_counters() override { return {}; }
  Result<FunctionInfo> function_info(std::uint32_t) override { return {}; }
  Result<std::optional<Owner>> owner(std::uint32_t) override { return {}; }
  Result<MemoryUse> memory_use(std::uint32_t) override { return {}; }
  Sensors* sensors() override { return &finders; }

  void wake() const {
    gpu.touch();
    gpu.publish();
  }
  Result<std::vector<EngineId>> engines() override {
    wake();
    return std::vector<EngineId>(1);
  }
  SensorList<MemoryKind> memories() const {
    wake();
    return std::vector<MemorySensor>(1);
  }
  SensorList<ClockKind> clocks() const {
    const auto read_clock = [this] {
      wake();
      return ClockState{.actual_mhz = has_clock && (gpu.working || gpu.references > 0) ? 900 : 0};
    };
    return std::vector{ClockSensor{.read = read_clock}};
  }
  Result<std::vector<RawClient>> clients() override {
    if (unbound) return fail(Cause::lost, "unbound");
    if (facts.driver == "xe") wake();
    if (!has_client) return {};
    return std::vector{RawClient{.id = 1, .pid = 42, .classes = {ClassCounter{gpu.busy_ms}}}};
  }

  Result<> read(RawCounters& out) override {
    if (denied) return fail(Cause::permission, "denied");
    if (unbound) return fail(Cause::lost, "unbound");
    if (!opened_at && facts.driver == "xe") {
      wake();
      ++gpu.references;
    }
    opened_at = opened_at.value_or(gpu.busy_ms);
    out = {.taken = gpu.now,
           .epoch = epoch,
           .functions = gpu.vfs + 1,
           .ticks = {gpu.busy_ms - *opened_at},
           .ticks_per_second = {1000}};
    out.ticks.resize(out.functions);
    return {};
  }
  Result<> read_entitled(RawCounters& out) override { return read(out); }

  void close() {
    if (std::exchange(opened_at, std::nullopt)) --gpu.references;
    ++epoch;
  }

  DozingGpu& gpu;
  Sensors finders;
  CardInfo facts{.driver = "xe"};
  bool denied = false;
  bool unbound = false;  // since the last check
  bool has_clock = true;
  bool has_client = true;
  std::optional<std::uint64_t> opened_at;
  std::uint64_t epoch = 0;
};

struct SleepyMonitor {
  explicit SleepyMonitor(DozingGpu& gpu) : inner{std::make_shared<DozingCard>(gpu)} {
    const auto root = sysfs::Dir::root(gpu.tree.path().string());
    card = sysfs::make_sleepy_card({inner, [this] { inner->close(); }, root / "power", root});
  }

  void poll() {
    inner->gpu.publish();
    ASSERT_TRUE(card->check_binding());
    counted = card->read(raw);
    clients = card->clients().value();
    clock = card->sensors()->clocks().value().at(0).read();
    state = card->power_state();
  }

  Time timestamp() const { return raw.taken - raw.unobserved; }

  std::shared_ptr<DozingCard> inner;
  std::shared_ptr<Card> card;
  RawCounters raw;
  Result<> counted;
  std::vector<RawClient> clients;
  Result<ClockState> clock;
  PowerState state{};
};

struct Sleep : testing::Test {
  Sleep() {
    gpu.tree.write("power/control", "auto\n");
    gpu.tree.write("power/autosuspend_delay_ms", "1000\n");
    gpu.tree.write("42/comm", "");
  }

  // Returns after how many of the polls the card was observed.
  int poll(int count, milliseconds interval = 1s) {
    int observed = 0;
    for (; count > 0; --count) {
      gpu.pass(interval);
      monitor.poll();
      observed += monitor.state == PowerState::observed ? 1 : 0;
    }
    return observed;
  }

  DozingGpu gpu;
  SleepyMonitor monitor{gpu};
};

// N6
TEST_F(Sleep, AnIdleCardSuspendsIsNotWokenAndReadsAsIdle) {
  EXPECT_EQ(poll(6), 3);
  const auto before = monitor.timestamp();
  const auto wakeups = gpu.wakeups;
  EXPECT_EQ(poll(30), 0);
  EXPECT_EQ(monitor.state, PowerState::asleep);
  EXPECT_EQ(monitor.timestamp() - before, 30s);
  EXPECT_EQ(monitor.raw.ticks.at(0), 0);
  EXPECT_TRUE(fails(monitor.clock, Cause::unavailable, "left alone so that it can sleep"));
  // Also for what the program has not asked before.
  EXPECT_TRUE(monitor.card->engines());
  EXPECT_TRUE(monitor.card->sensors()->memories());
  EXPECT_TRUE(fails(monitor.card->read_entitled(monitor.raw), Cause::unavailable, "sleep"));
  EXPECT_EQ(gpu.wakeups, wakeups);
}

TEST_F(Sleep, AnIntervalIsSplitIntoAsleepAndUnobservedAndCountingResumes) {
  poll(4);
  const auto epoch = monitor.raw.epoch;
  gpu.pass(5s);
  gpu.working = true;
  EXPECT_EQ(poll(1, 300ms), 1);
  EXPECT_EQ(monitor.raw.unobserved, 1s + 300ms);  // before the suspend, and after it
  EXPECT_EQ(poll(20), 20);
  EXPECT_EQ(monitor.raw.ticks.at(0), 20'000);
  EXPECT_EQ(monitor.raw.epoch, epoch);
}

TEST_F(Sleep, WorkBetweenTwoPollsThatFindItAsleepIsUnobserved) {
  poll(6);
  const auto before = monitor.raw.unobserved;
  gpu.touch();
  poll(1, 5s);
  EXPECT_EQ(monitor.raw.unobserved - before, 1s);
}

TEST_F(Sleep, WithoutTheSuspendedTimeOnlyWholeIntervalsAreIdle) {
  gpu.tells_time = false;
  poll(4);
  poll(3, 5s);
  EXPECT_EQ(monitor.raw.unobserved, 5s);
}

TEST_F(Sleep, EntitlementRunsOnThroughSleep) {
  RawCounters entitled;
  poll(1);
  ASSERT_TRUE(monitor.card->read_entitled(entitled));
  poll(3 + 1 + 10);
  ASSERT_TRUE(monitor.card->read_entitled(entitled));
  EXPECT_EQ(entitled.ticks.at(0), 10'000);
  EXPECT_TRUE(gpu.asleep);
}

TEST_F(Sleep, ACardThatNeverSuspendsIsProbedRarelyAndItsWorkIsNoticed) {
  gpu.pinned = true;
  poll(4);
  const auto before = monitor.timestamp();
  EXPECT_EQ(poll(70), 10);
  EXPECT_EQ(monitor.timestamp() - before, 10s);
  gpu.working = true;
  poll(6);
  EXPECT_EQ(poll(20), 20);
}

TEST_F(Sleep, ProbesWaitForALongAutosuspendDelay) {
  gpu.pinned = true;
  gpu.tree.write("power/autosuspend_delay_ms", "10000\n");
  poll(4);
  EXPECT_EQ(poll(30), 0);
}

TEST_F(Sleep, TwoMonitorsDoNotKeepEachOtherAwake) {
  for (const auto half_interval : {500ms, 5000ms}) {
    for (int head_start = 0; head_start < 7; ++head_start) {
      SleepyMonitor first{gpu};
      SleepyMonitor second{gpu};
      gpu.pinned = true;  // so that both get to probing
      const auto wakeups = gpu.wakeups;
      for (int turn = 0; turn < 22; ++turn) {
        gpu.pinned = turn < 12;
        first.poll();
        gpu.pass(half_interval);
        if (turn >= head_start) second.poll();
        gpu.pass(half_interval);
      }
      ASSERT_TRUE(gpu.asleep) << head_start;
      EXPECT_LE(gpu.wakeups, wakeups + 1);
    }
  }
}

TEST_F(Sleep, ACardThatCannotSuspendIsNeverLetGo) {
  gpu.pinned = true;
  gpu.tree.write("power/control", "on\n");
  EXPECT_EQ(poll(10), 10);
  gpu.tree.write("power/control", "auto\n");
  gpu.tree.write("power/autosuspend_delay_ms", "-1\n");
  EXPECT_EQ(poll(10), 10);
}

TEST_F(Sleep, VfsEndItAtOnce) {
  gpu.pinned = true;
  EXPECT_EQ(poll(5), 3);
  gpu.vfs = 2;
  EXPECT_EQ(poll(20), 20);
}

TEST_F(Sleep, ACardThatIsReboundAndSuspendsBeforeTheNextPollIsNoLongerLost) {
  poll(1);
  monitor.inner->unbound = true;
  monitor.inner->close();
  ASSERT_TRUE(fails(monitor.card->read(monitor.raw), Cause::lost, "unbound"));
  ASSERT_TRUE(fails(monitor.card->clients(), Cause::lost, "unbound"));
  monitor.inner->unbound = false;
  gpu.pass(2s);
  gpu.publish();
  EXPECT_TRUE(monitor.card->read(monitor.raw));
  EXPECT_TRUE(fails(monitor.card->clients(), Cause::unavailable, "sleep"));
  EXPECT_TRUE(gpu.asleep);
}

// N2
TEST_F(Sleep, ACardThatLosesItsVfsAndSuspendsBeforeTheNextPollHasOneFunction) {
  poll(1);
  gpu.vfs = 2;
  poll(1);
  const auto epoch = monitor.raw.epoch;
  gpu.vfs = 0;
  monitor.inner->close();  // as by an unbind
  poll(1, 2s);
  EXPECT_TRUE(gpu.asleep);
  EXPECT_EQ(monitor.raw.functions, 1);
  EXPECT_EQ(monitor.raw.ticks.size(), 1);
  EXPECT_NE(monitor.raw.epoch, epoch);
}

// N9
TEST_F(Sleep, ADeniedCounterKeepsItsErrorAndClientsOrTheClockShowWork) {
  monitor.inner->denied = true;
  for (const bool by_clock : {true, false}) {
    monitor.inner->has_clock = by_clock;
    monitor.inner->has_client = !by_clock;
    gpu.working = true;
    EXPECT_EQ(poll(10), 10);
    gpu.working = false;
    poll(16, 500ms);
    EXPECT_EQ(monitor.state, PowerState::asleep);
    EXPECT_TRUE(fails(monitor.counted, Cause::permission, "denied"));
  }
}

TEST_F(Sleep, ACardThatSuspendsBetweenSlowPollsIsNotWoken) {
  monitor.inner->denied = true;
  poll(1);
  const auto wakeups = gpu.wakeups;
  poll(5, 2s);
  EXPECT_EQ(gpu.wakeups, wakeups);
}

TEST_F(Sleep, ClientsAreThoseLastSeenThatStillExist) {
  gpu.busy_ms = 7;
  poll(6);
  gpu.busy_ms = 8;
  poll(1);
  EXPECT_EQ(monitor.clients.at(0).classes[0].value().busy, 7);
  gpu.tree.remove("42");
  poll(1);
  EXPECT_TRUE(monitor.clients.empty());
}

TEST_F(Sleep, I915KeepsCountingWhileItsSensorsAreHeldBack) {
  monitor.inner->facts.driver = "i915";
  gpu.pinned = true;
  poll(5);
  EXPECT_TRUE(fails(monitor.clock, Cause::unavailable, "sleep"));
  gpu.working = true;
  poll(1);
  EXPECT_TRUE(monitor.clock);
  EXPECT_EQ(monitor.raw.ticks.at(0), 1000);
  EXPECT_EQ(monitor.raw.unobserved, 0s);
}

TEST_F(Sleep, AProgramThatReadsNoCountersHoldsNoneOpen) {
  gpu.pass(2s);
  gpu.publish();
  ASSERT_TRUE(monitor.card->check_binding());
  EXPECT_EQ(monitor.card->power_state(), PowerState::asleep);
  EXPECT_EQ(gpu.wakeups, 0);
  EXPECT_TRUE(monitor.card->engines());
  EXPECT_EQ(gpu.references, 0);
}

}  // namespace
}  // namespace zes::test
