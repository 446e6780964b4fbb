#include <drm/i915_drm.h>

#include <fmt/core.h>

#include "unit/sysfs/machine.hpp"

namespace zes::test {
namespace {

// Adds i915's answer about its clock.
struct I915Kernel final : sysfs::Syscalls {
  int perf_event_open(const perf_event_attr& attr, pid_t pid, int cpu, int group_fd,
                      unsigned long flags) override {
    return perf->perf_event_open(attr, pid, cpu, group_fd, flags);
  }
  int ioctl(int fd, unsigned long request, void* argument) override {
    if (request != DRM_IOCTL_I915_GETPARAM) return perf->ioctl(fd, request, argument);
    *static_cast<drm_i915_getparam*>(argument)->value = clock_hz;
    return 0;
  }
  ssize_t read(int fd, void* buffer, std::size_t bytes) override {
    return perf->read(fd, buffer, bytes);
  }

  std::shared_ptr<FakeKernel> perf;
  int clock_hz = 12'500'000;
};

using Ticks = std::vector<std::uint64_t>;
using Names = std::vector<std::string>;

struct I915 : Machine {
  struct Sample {
    const char* name;
    unsigned number;
  };
  static constexpr Sample busy{"busy", 0};
  static constexpr Sample wait{"wait", 1};
  static constexpr Sample busy_ticks{"busy-ticks", 8};
  static constexpr Sample total_ticks{"total-active-ticks", 9};

  I915() {
    i915->perf = kernel;
    backend = sysfs::open_backend_with({.root = tree.path()}, i915).value();
  }

  static std::uint64_t config(const std::string& engine, Sample sample) {
    const auto id = EngineId::parse(engine).value();
    return static_cast<unsigned>(id.engine_class) << 12U | id.instance << 4U | sample.number;
  }

  void write(const std::string& name, std::string_view text) {
    tree.write(fmt::format("{}/drm/card{}/{}", gpu.dir(), gpu.index, name), text);
  }

  // Without samples there is no PMU.
  void add(const Names& engines, const std::vector<Sample>& samples) {
    tree.add_function(gpu.address, 0x8086, 0x030000, "i915");
    for (const auto& engine : engines) {
      write("engine/" + engine + "/name", engine);
      for (const auto& sample : samples) {
        const auto file = fmt::format("{}/events/{}-{}", pmu, engine, sample.name);
        tree.write(file, fmt::format("config={:#x}\n", config(engine, sample)));
        tree.write(file + ".unit", "ns\n");
      }
    }
    if (two_tiles) {
      for (const char* file : {"gt/gt0/addr_range", "gt/gt1/addr_range"}) write(file, "0x1000");
    }
    if (!samples.empty()) tree.write(pmu + "/type", std::to_string(gpu.pmu_type()));
  }

  std::shared_ptr<Card> start_prelim(unsigned vfs, const Names& engines = {"rcs0", "vcs1"}) {
    add(engines, {wait, busy_ticks, total_ticks});
    tree.write(gpu.dir() + "/drm/renderD128/uevent", "");
    tree.write(gpu.render_node(), "");
    tree.set_vfs(gpu, vfs);
    return checked_card();
  }

  // `number` is 0 for the device, 1 for the PF and n + 1 for VF n.
  void count(const std::string& engine, Sample sample, std::uint64_t number, std::uint64_t value) {
    kernel->set_count(gpu, config(engine, sample) | number << 44U, value);
  }

  static Names engines_of(Card& card) {
    Names names;
    const auto engines = card.engines().value();
    for (const auto& id : engines) names.push_back(fmt::format("{}:{}", id.tile, id.name()));
    return names;
  }

  static constexpr auto plain_pmu = "sys/bus/event_source/devices/i915";
  FakeCard gpu;
  bool two_tiles = false;
  std::string pmu = std::string{plain_pmu} + "_0000_03_00.0";
  std::shared_ptr<I915Kernel> i915 = std::make_shared<I915Kernel>();
};

TEST_F(I915, ListsEnginesWithoutPerfOrARenderNode) {
  add({"vcs10", "vcs2", "ccs0", "rcs0"}, {busy, wait});
  tree.remove(gpu.dir() + "/drm");
  for (const char* junk : {"render-group-busy", "1:bcs0-busy", "bcs00-busy", "-busy"}) {
    tree.write(pmu + "/events/" + junk, "config=0x1\n");
  }
  const auto card = checked_card();
  EXPECT_EQ(card->info().driver, "i915");
  EXPECT_EQ(engines_of(*card), (Names{"0:rcs0", "0:vcs2", "0:vcs10", "0:ccs0"}));
  EXPECT_EQ(card->source(Quantity::activity), "i915-pmu");
  EXPECT_EQ(kernel->calls, 0U);
}

TEST_F(I915, ReadsUpstreamInNanoseconds) {
  add({"rcs0", "vcs1"}, {busy, wait});
  count("rcs0", busy, 0, 11);
  count("vcs1", busy, 0, 22);
  const auto card = checked_card();
  ASSERT_TRUE(card->read(raw));
  EXPECT_EQ(raw.ticks, (Ticks{11, 22}));
  EXPECT_EQ(raw.ticks_per_second, (std::vector{1e9, 1e9}));
  EXPECT_TRUE(fails(card->read_entitled(raw), Cause::unsupported, "no entitlement counters"));
  EXPECT_TRUE(fails(card->schedule(0).quantum_ms, Cause::unsupported, "no exec_quantum_ms"));
}

TEST_F(I915, GivesThePlainPmuToTheIntegratedGpuAlone) {
  add({"rcs0"}, {});
  gpu = {.address = "0000:00:02.0", .index = 1};
  pmu = plain_pmu;
  add({"rcs0", "vcs0"}, {busy});
  write("gt/gt0/id", "0");
  write("gt/gt1/id", "1");  // Meteor Lake's media GT
  count("vcs0", busy, 0, 5);
  const auto cards = scan().cards;
  ASSERT_TRUE(cards.at(0)->check_binding() && cards.at(1)->check_binding());
  EXPECT_EQ(cards[0]->info().tiles, 1U);
  ASSERT_TRUE(cards[0]->read(raw));
  EXPECT_EQ(raw.ticks, (Ticks{0, 5}));
  EXPECT_TRUE(
      fails(cards[1]->read(raw), Cause::unsupported, "no engine counters for 0000:03:00.0"));
}

// N9
TEST_F(I915, DkmsHasATotalButNoVfCounters) {
  add({"rcs0"}, {busy});
  tree.set_vfs(gpu, 2, "i915");
  write("prelim_iov/vf2/gt0/exec_quantum_ms", "25\n");
  count("rcs0", busy, 0, 7);
  ASSERT_EQ(scan().cards.size(), 1U);
  const auto card = checked_card();
  EXPECT_TRUE(fails(card->check_vf_counters(), Cause::unsupported, "has no per-VF counters"));
  ASSERT_TRUE(card->read(raw));
  EXPECT_EQ(raw.functions, 1U);
  EXPECT_EQ(raw.ticks, Ticks{7});
  EXPECT_EQ(card->function_info(2).value().vram_quota_bytes, std::nullopt);
  EXPECT_EQ(card->schedule(2).quantum_ms, 25U);
  EXPECT_TRUE(fails(card->memory_use(2), Cause::unsupported, "how much memory function 2"));
}

// N2
TEST_F(I915, PrelimNumbersFunctionsFromOne) {
  const auto card = start_prelim(2);
  for (unsigned number = 0; number < 5; ++number) {
    count("rcs0", busy_ticks, number, 10 + number);
    count("vcs1", busy_ticks, number, 20 + number);
    count("vcs1", total_ticks, number, 30 + number);
  }
  const auto before = open_descriptors();
  ASSERT_TRUE(card->check_vf_counters() && card->read(raw));
  EXPECT_EQ(raw.functions, 3U);
  EXPECT_EQ(raw.ticks, (Ticks{11, 12, 13, 21, 22, 23}));
  EXPECT_EQ(raw.ticks_per_second, (std::vector{12.5e6, 12.5e6}));
  EXPECT_EQ(open_descriptors() - before, 6U);
  EXPECT_EQ(card->source(Quantity::activity), "i915-prelim-pmu");
  ASSERT_TRUE(card->read_entitled(raw));
  EXPECT_EQ(raw.ticks, (Ticks{0, 0, 0, 31, 32, 33}));

  tree.set_vfs(gpu, 0);
  ASSERT_TRUE(card->check_binding() && card->read(raw));
  EXPECT_EQ(raw.ticks, (Ticks{10, 20}));
  ASSERT_TRUE(card->read_entitled(raw));
  EXPECT_EQ(raw.ticks, (Ticks{0, 30}));
}

TEST_F(I915, PrelimOutsideSriovModeNeedsNoClock) {
  add({"ccs0"}, {busy, busy_ticks, total_ticks});
  count("ccs0", busy, 0, 9);
  ASSERT_TRUE(checked_card()->read(raw));
  EXPECT_EQ(raw.ticks, Ticks{9});
  EXPECT_EQ(raw.ticks_per_second, std::vector{1e9});
}

TEST_F(I915, PrelimOf2310CountsEntitlementByTile) {
  const auto card = start_prelim(1, {"ccs0"});
  tree.remove(pmu + "/events/ccs0-total-active-ticks");
  tree.write(pmu + "/events/total-active-ticks", "config=0x10000b\n");
  kernel->set_count(gpu, 0x2000'0010'000b, 44);
  ASSERT_TRUE(card->read_entitled(raw));
  EXPECT_EQ(raw.ticks, (Ticks{0, 44}));
}

// N9
TEST_F(I915, VfsThatWereNeverCountedAreNotIdle) {
  const auto card = start_prelim(2);
  for (const auto number : {0, 1}) {
    count("rcs0", busy_ticks, number, 70);
    count("vcs1", busy_ticks, number, 80);
    count("rcs0", total_ticks, number, 100);
  }
  EXPECT_TRUE(fails(card->check_vf_counters(), Cause::unsupported, "1.14.1"));
  ASSERT_TRUE(card->read(raw));
  EXPECT_EQ(raw.functions, 1U);
  EXPECT_EQ(raw.ticks, (Ticks{70, 80}));

  count("rcs0", total_ticks, 3, 1);
  EXPECT_TRUE(card->check_vf_counters());
  ASSERT_TRUE(card->read(raw));
  EXPECT_EQ(raw.ticks, (Ticks{70, 0, 0, 80, 0, 0}));
}

TEST_F(I915, SharesEnginesOutAmongTiles) {
  two_tiles = true;
  const auto card = start_prelim(0, {"bcs0", "bcs1", "ccs0", "ccs1", "ccs2", "ccs3"});
  EXPECT_EQ(card->info().tiles, 2U);
  EXPECT_EQ(engines_of(*card), (Names{"0:bcs0", "0:ccs0", "0:ccs1", "1:bcs0", "1:ccs0", "1:ccs1"}));
  count("bcs1", busy_ticks, 0, 1);
  count("ccs1", busy_ticks, 0, 2);
  count("ccs2", busy_ticks, 0, 3);
  ASSERT_TRUE(card->read(raw));
  EXPECT_EQ(raw.ticks, (Ticks{0, 0, 2, 1, 3, 0}));
}

TEST_F(I915, DoesNotGuessAtUnequalTiles) {
  two_tiles = true;
  const auto card = start_prelim(0, {"bcs0", "bcs1", "ccs0", "ccs1", "ccs2"});
  EXPECT_EQ(card->info().tiles, 1U);
  EXPECT_EQ(engines_of(*card), (Names{"0:bcs0", "0:bcs1", "0:ccs0", "0:ccs1", "0:ccs2"}));
}

TEST_F(I915, ReadsProfilesFromEveryGt) {
  const auto card = start_prelim(2);
  for (const auto& [name, text] : {std::pair{"pf/gt/sched_priority", "1"},
                                   {"pf/gt/policies/sched_if_idle", "1"},
                                   {"vf1/gt0/preempt_timeout_us", "40000"},
                                   {"vf1/gt0/lmem_quota", "3000"},
                                   {"vf1/gt1/lmem_quota", "5000"},
                                   {"vf1/gt0/exec_quantum_ms", "20"},
                                   {"vf1/gt1/exec_quantum_ms", "30"},
                                   {"vf1/telemetry/lmem_alloc_size", "4096"},
                                   {"vf2/gt0/lmem_quota", "3000"},
                                   {"vf2/gt1/lmem_quota", "much"},
                                   {"vf2/gt0/sched_priority", "3"},
                                   {"vf2/telemetry/lmem_alloc_size", "0"}}) {
    write(std::string{"prelim_iov/"} + name, text);
  }
  EXPECT_EQ(card->schedule(0).priority, "normal");
  EXPECT_EQ(card->schedule(1).preempt_timeout_us, 40000U);
  EXPECT_EQ(card->schedule(1).keeps_idle_turn, true);
  EXPECT_EQ(card->function_info(1).value().vram_quota_bytes, 8000U);
  EXPECT_TRUE(fails(card->schedule(1).quantum_ms, Cause::unavailable, "differently"));
  EXPECT_EQ(card->memory_use(1).value().used_bytes, 4096U);
  EXPECT_EQ(card->function_info(2).value().vram_quota_bytes, std::nullopt);
  EXPECT_TRUE(fails(card->schedule(2).priority, Cause::failed, "unknown sched_priority 3"));
  EXPECT_TRUE(fails(card->memory_use(2), Cause::unavailable, "has not reported"));
}

// N9
TEST_F(I915, AGuestHasEnginesButNoCounters) {
  add({"rcs0", "vcs0"}, {});
  write("prelim_iov/mode", "SR-IOV VF\n");
  const auto card = checked_card();
  EXPECT_EQ(engines_of(*card), (Names{"0:rcs0", "0:vcs0"}));
  EXPECT_TRUE(fails(card->read(raw), Cause::unsupported, "guest; measure it on the host"));
}

TEST_F(I915, ARefusedCounterIsNotALostDevice) {
  const auto card = start_prelim(1);
  const auto before = open_descriptors();
  kernel->open_error = EACCES;
  EXPECT_TRUE(card->check_vf_counters());
  EXPECT_TRUE(fails(card->read(raw), Cause::permission, "i915_0000_03_00.0"));
  kernel->open_error = ENODEV;
  kernel->opens_before_error = 3;
  EXPECT_TRUE(fails(card->read(raw), Cause::unsupported, "No such device"));
  EXPECT_EQ(open_descriptors(), before);
  tree.set_driver(gpu.address, "");
  EXPECT_TRUE(fails(card->read(raw), Cause::lost, "unbound from i915"));
}

// N9
TEST_F(I915, TicksOfAnUnknownRateAreAnError) {
  const auto card = start_prelim(0);
  i915->clock_hz = 0;
  EXPECT_TRUE(fails(card->read(raw), Cause::failed, "rate of i915's ticks is unknown"));
  tree.remove(gpu.render_node());
  EXPECT_TRUE(fails(card->read(raw), Cause::unsupported, "pass /dev/dri in"));
}

TEST_F(I915, GarbageCostsTheValueAndNotTheCard) {
  add({"rcs0"}, {busy});
  tree.write(pmu + "/events/rcs0-busy", "config=lots\n");
  EXPECT_TRUE(fails(checked_card()->read(raw), Cause::failed, "rcs0-busy: unexpected content"));
  tree.write(pmu + "/type", "");
  backend = sysfs::open_backend_with({.root = tree.path()}, i915).value();
  EXPECT_EQ(engines_of(*checked_card()), Names{"0:rcs0"});
}

}  // namespace
}  // namespace zes::test
