// Loads that a test programs into the stand-in's i915 variants, as `perf stat` and the product
// read them.

#include <gmock/gmock.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <thread>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "backend/sysfs/sysfs_backend.hpp"
#include "kernel/advice.hpp"
#include "kernel/stand_in.hpp"
#include "support/process.hpp"

namespace zes::test::i915 {
namespace {

using nlohmann::json;
using testing::HasSubstr;

constexpr double tolerance = 0.005;
constexpr double tick_hz = 25e6;

// These repeat standin/i915_pci.c, in the order of handles.
using Engines = std::initializer_list<const char*>;
constexpr Engines dg2{"rcs0", "bcs0", "vcs0", "vcs1", "vecs0", "vecs1", "ccs0"};
constexpr Engines meteor_lake{"rcs0", "bcs0", "vcs0", "vcs1", "vecs0", "ccs0"};
constexpr Engines two_tiles{"bcs0", "ccs0", "ccs1", "1:bcs0", "1:ccs0", "1:ccs1"};

bool put(const std::string& file, std::string_view text) {
  return static_cast<bool>(std::ofstream{file} << text << std::flush);
}

// Per mille. No two loads of a function or an engine are closer than 0.9 points, and five functions
// leave an engine room.
unsigned load_of(unsigned engine, unsigned function) {
  return 9 + 9 * (7 * ((function + engine) % 5) + engine);
}

// A card that is bound to i915 for the life of the object, with every function under `load_of`.
struct Gpu {
  Gpu(std::string_view variant, Engines names, unsigned vf_count = 0) {
    for (const auto* name : names) engines.push_back(EngineId::parse(name).value());
    EXPECT_TRUE(put("/sys/module/standin/parameters/i915_variant", variant));
    EXPECT_TRUE(put("/sys/bus/pci/drivers/i915/bind", address));
    set_vfs(vf_count);
  }
  Gpu(const Gpu&) = delete;
  Gpu& operator=(const Gpu&) = delete;
  ~Gpu() { put("/sys/bus/pci/drivers/i915/unbind", address); }

  void set_vfs(unsigned count) {
    vfs = count;
    EXPECT_TRUE(put("/sys/bus/pci/devices/" + address + "/sriov_numvfs", std::to_string(vfs)));
    for (unsigned i = 0; i < engines.size(); ++i) {
      for (unsigned function = 0; function <= vfs; ++function)
        set_load(i, function, load_of(i, function));
    }
  }

  void set_load(unsigned engine, unsigned function, unsigned permille) const {
    const auto& id = engines[engine];
    EXPECT_TRUE(put("/sys/kernel/debug/standin/" + address + "/load",
                    fmt::format("{} {} {} {}", function, id.tile, id.name(), permille)));
  }

  double total(unsigned engine) const {
    double sum = 0;
    for (unsigned function = 0; function <= vfs; ++function) sum += load_of(engine, function);
    return sum / 1000;
  }

  const std::string address{slot_with_7_vfs};
  std::vector<EngineId> engines;
  unsigned vfs = 0;
};

Outcome run_top() {
  return run({ZES_TOP, "--json", "-n", "1", "-s", "2000"},
             {{"LD_LIBRARY_PATH", std::filesystem::path{ZES_LOADER}.parent_path()}});
}

// N1, N3. Gives the functions that zes-top shows.
json expect_totals(const Gpu& gpu) {
  const auto outcome = run_top();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  const auto devices = json::parse(outcome.out).at("devices");
  EXPECT_EQ(devices.size(), 1);
  EXPECT_EQ(devices.at(0).at("driver"), "i915");
  const auto& shown = devices.at(0).at("engines");
  EXPECT_EQ(shown.size(), gpu.engines.size());
  for (unsigned i = 0; i < gpu.engines.size(); ++i) {
    EXPECT_EQ(shown.at(i).at("name"), gpu.engines[i].name());
    EXPECT_EQ(shown[i].at("tile"), gpu.engines[i].tile);
    EXPECT_NEAR(shown[i].at("busy").get<double>(), gpu.total(i), tolerance) << shown[i];
  }
  EXPECT_EQ(devices[0].at("functions").size(), gpu.vfs + 1);
  return devices[0].at("functions");
}

// N2
void expect_every_load(const Gpu& gpu) {
  const auto functions = expect_totals(gpu);
  for (unsigned function = 0; function <= gpu.vfs; ++function) {
    for (unsigned i = 0; i < gpu.engines.size(); ++i) {
      const auto& shown = functions.at(function).at("engines").at(i);
      EXPECT_NEAR(shown.at("busy").get<double>(), load_of(i, function) / 1000.0, tolerance)
          << "function " << function << ": " << shown;
    }
  }
}

// N9
void expect_only_totals(const Gpu& gpu, const std::string& reason) {
  for (const auto& function : expect_totals(gpu)) {
    const auto& shown = function.at("engines").at(0);
    EXPECT_TRUE(shown.at("busy").is_null()) << shown;
    EXPECT_THAT(shown.value("reason", ""), HasSubstr(reason));
  }
}

struct Expected {
  std::string event;
  double share = 0;
};

void expect_perf_stat(const std::vector<Expected>& events, double counts_per_second) {
  std::vector<std::string> command{"perf", "stat", "--all-cpus", "--field-separator=;"};
  for (const auto& each : events) command.push_back("--event=" + each.event);
  command.insert(command.end(), {"sleep", "4"});
  const auto outcome = run(command);
  ASSERT_EQ(outcome.status, 0) << outcome.err;

  std::istringstream lines{outcome.err};
  for (const auto& [event, share] : events) {
    std::array<std::string, 4> fields;  // count, unit, event, running time in ns
    for (auto& field : fields) std::getline(lines, field, ';');
    std::string rest;
    ASSERT_TRUE(std::getline(lines, rest)) << outcome.err;
    EXPECT_NEAR(std::stod(fields[0]) / counts_per_second / (std::stod(fields[3]) / 1e9), share,
                tolerance)
        << event;
  }
}

std::vector<Expected> busy_events(const Gpu& gpu, std::string_view pmu) {
  std::vector<Expected> events(gpu.engines.size());
  for (unsigned i = 0; i < events.size(); ++i) {
    events[i] = {fmt::format("{}/{}-busy/", pmu, gpu.engines[i].name()), gpu.total(i)};
  }
  return events;
}

TEST(I915Upstream, ReadsADiscreteCard) {
  const Gpu gpu{"upstream", dg2};
  expect_perf_stat(busy_events(gpu, "i915_0000_01_00.0"), 1e9);
  expect_every_load(gpu);
}

TEST(I915Upstream, ReadsTwoGtsAsOneTile) {
  expect_every_load({"upstream-integrated", meteor_lake});
}

TEST(I915Dkms, ReadsTheTotalAndSaysThatVfsHaveNoCounters) {
  const Gpu gpu{"dkms", meteor_lake, 3};
  expect_perf_stat(busy_events(gpu, "i915"), 1e9);
  expect_only_totals(gpu, "i915 has no per-VF counters");
}

TEST(I915Prelim, ReadsEveryFunctionAndEngine) {
  const Gpu gpu{"prelim", dg2, 4};
  std::vector<Expected> events;
  for (unsigned i = 0; i < gpu.engines.size(); ++i) {
    const auto& id = gpu.engines[i];
    const auto busy_ticks = static_cast<unsigned>(id.engine_class) << 12U | id.instance << 4U | 8U;
    for (unsigned number = 0; number <= gpu.vfs + 1; ++number) {
      const auto config = std::uint64_t{number} << 44U | busy_ticks;
      events.push_back({fmt::format("i915_0000_01_00.0/config={:#x}/", config),
                        number == 0 ? gpu.total(i) : load_of(i, number - 1) / 1000.0});
    }
  }
  expect_perf_stat(events, tick_hz);
  expect_every_load(gpu);
}

TEST(I915Prelim, ReadsACardInSriovModeWithoutVfs) { expect_every_load({"prelim", dg2}); }

TEST(I915Prelim, TellsTwoTilesApart) { expect_every_load({"prelim-two-tile", two_tiles, 2}); }

TEST(I915Prelim, FindsTheClockRateWithoutARenderNode) {
  const Gpu gpu{"prelim", dg2, 1};
  const std::filesystem::path node = "/dev/dri/renderD128";
  std::filesystem::rename(node, "/dev/dri/hidden");
  expect_every_load(gpu);
  std::filesystem::rename("/dev/dri/hidden", node);
}

// N6
TEST(I915Prelim, ShowsAnIdleVfAsIdle) {
  const Gpu gpu{"prelim", dg2, 1};
  for (unsigned i = 0; i < gpu.engines.size(); ++i) gpu.set_load(i, 1, 0);
  const auto sample = json::parse(run_top().out);
  EXPECT_EQ(sample.at("/devices/0/functions/1/engines/0/busy"_json_pointer), 0.0);
}

TEST(I915Prelim, DoesNotShowUncountedVfsAsIdle) {
  expect_only_totals({"prelim-old-firmware", dg2, 2}, "has counted no time for any VF");
}

// N9
TEST(I915Prelim, SendsAGuestToTheHost) {
  const Gpu gpu{"prelim-guest", dg2};
  const auto outcome = run_top();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("virtual function in a guest"));
}

TEST(I915Prelim, ReadsEntitlementAndProfiles) {
  const Gpu gpu{"prelim-two-tile", two_tiles, 3};
  const auto backend = sysfs::open_backend_with({}, sysfs::libc_syscalls()).value();
  const auto card = backend->scan().value().cards.at(0);
  ASSERT_EQ(card->check_binding(), 3U);
  EXPECT_EQ(card->source(Quantity::activity), "i915-prelim-pmu");
  EXPECT_EQ(card->schedule(3).quantum_ms, 16U);
  EXPECT_EQ(card->function_info(3).value().vram_quota_bytes, 6ULL << 30U);
  EXPECT_EQ(card->memory_use(3).value().used_bytes, 3U << 20U);

  RawCounters first;
  RawCounters last;
  ASSERT_TRUE(card->read_entitled(first));
  std::this_thread::sleep_for(std::chrono::seconds{2});
  ASSERT_TRUE(card->read_entitled(last));
  ASSERT_EQ(last.ticks.size(), 6 * 4);
  const auto all =
      std::chrono::duration<double>{last.taken - first.taken}.count() * last.ticks_per_second.at(0);
  for (std::size_t i = 0; i < last.ticks.size(); ++i) {
    EXPECT_NEAR(static_cast<double>(last.ticks[i] - first.ticks[i]) / all, 0.25, tolerance);
  }
}

TEST(AdviceOnI915, RunsAsPrinted) {
  const Gpu gpu{"prelim-two-tile", two_tiles, 2};
  for (const auto& [function, permille] : {std::pair{0U, 0U}, {2U, 80U}, {1U, 910U}}) {
    gpu.set_load(1, function, permille);
  }
  run({"sh", "-c", "echo 100 | tee /sys/class/drm/card*/prelim_iov/vf1/gt*/exec_quantum_ms"});
  expect_advice_to_run_as_printed();
}

}  // namespace
}  // namespace zes::test::i915
