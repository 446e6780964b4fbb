// Loads that a test programs into the kernel, as `perf stat` and the product read them.

#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <sstream>
#include <thread>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "kernel/installation.hpp"
#include "kernel/loads.hpp"
#include "kernel/stand_in.hpp"
#include "support/process.hpp"

namespace zes::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

// Unequal quanta make active/total, xe's own ratio, a wrong answer for every function.
Loads program_seven_vfs(StandIn& card) {
  card.set_vfs(7);
  for (unsigned function = 0; function <= 7; ++function) {
    card.set_quantum_ms(function, 8 + 8 * function);
  }
  return program(card, distinct_load);
}

Environment with_loader_in(const fs::path& folder) { return {{"LD_LIBRARY_PATH", folder}}; }

Environment with_loader() { return with_loader_in(fs::path{ZES_LOADER}.parent_path()); }

// The devices of one sample.
json run_zes_top() {
  const auto outcome = run({ZES_TOP, "--json", "-n", "1", "-s", "2000"}, with_loader());
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  const auto sample = json::parse(outcome.out);
  EXPECT_EQ(sample.at("backend"), "sysfs");
  return sample.at("devices");
}

void expect_engine(const json& shown, const EngineId& id, unsigned permille) {
  EXPECT_EQ(shown.at("name"), id.name());
  EXPECT_EQ(shown.at("tile"), id.tile);
  EXPECT_NEAR(shown.at("busy").get<double>(), permille / 1000.0, half_a_point) << shown;
}

void expect_function(const json& shown, const StandIn& card, const Loads& loads, unsigned number) {
  SCOPED_TRACE(fmt::format("function {}", number));
  EXPECT_EQ(shown.at("function"), number);
  EXPECT_EQ(shown.at("address"), card.function_address(number));
  ASSERT_EQ(shown.at("engines").size(), loads.size());
  for (std::size_t i = 0; i < loads.size(); ++i) {
    expect_engine(shown["engines"][i], card.engines()[i].id, loads[i][number]);
  }
}

void expect_device(const json& shown, const StandIn& card, const Loads& loads) {
  SCOPED_TRACE(card.address());
  EXPECT_EQ(shown.at("address"), card.address());
  EXPECT_EQ(shown.at("driver"), "xe");
  ASSERT_EQ(shown.at("engines").size(), loads.size());
  for (std::size_t i = 0; i < loads.size(); ++i) {
    unsigned sum = 0;  // N3
    for (const auto permille : loads[i]) sum += permille;
    expect_engine(shown["engines"][i], card.engines()[i].id, sum);
  }
  ASSERT_EQ(shown.at("functions").size(), card.vfs() + 1);  // N2
  for (unsigned function = 0; function <= card.vfs(); ++function) {
    expect_function(shown["functions"][function], card, loads, function);
  }
}

void expect_only_device(const StandIn& card, const Loads& loads) {
  const auto devices = run_zes_top();
  ASSERT_EQ(devices.size(), 1);  // neither the VFs, the unbound card nor the BMC's display
  expect_device(devices[0], card, loads);
}

std::vector<std::string> perf_stat_command(const StandIn& card) {
  std::vector<std::string> command{"perf", "stat", "--all-cpus", "--field-separator= "};
  for (const auto& engine : card.engines()) {
    for (unsigned function = 0; function <= card.vfs(); ++function) {
      command.push_back(fmt::format(
          "--event={}/engine-active-ticks,gt={},engine_class={},engine_instance={},function={}/",
          card.pmu_name(), engine.gt, static_cast<int>(engine.id.engine_class), engine.id.instance,
          function));
    }
  }
  command.insert(command.end(), {"sleep", "2"});
  return command;
}

TEST(PerfStat, ReadsTheLoadOfEveryFunctionAndEngine) {
  StandIn card;
  const auto loads = program_seven_vfs(card);
  const auto outcome = run(perf_stat_command(card));
  ASSERT_EQ(outcome.status, 0) << outcome.err;

  std::istringstream lines{outcome.err};
  for (std::size_t i = 0; i < loads.size(); ++i) {
    for (const auto permille : loads[i]) {
      double ticks = 0;
      double running_ns = 0;
      std::string event;
      std::string rest;
      ASSERT_TRUE(std::getline(lines >> ticks >> event >> running_ns, rest)) << outcome.err;
      EXPECT_NEAR(ticks / card.engines()[i].clock_hz / (running_ns / 1e9), permille / 1000.0,
                  half_a_point)
          << event;
    }
  }
}

// Without a loader zes-top would open the library directly, and the tests below would still pass.
TEST(ZesTopOnXe, GoesThroughTheRealLoader) {
  const auto outcome = run({ZES_TOP, "--version"}, with_loader());
  EXPECT_THAT(outcome.out, HasSubstr("loader: 1.20"));
}

// N1
TEST(ZesTopOnXe, ReadsTheLoadOfEveryFunctionAndEngine) {
  StandIn card;
  expect_only_device(card, program_seven_vfs(card));
}

// N2, N3: the seven disabled VFs each mirror the device.
TEST(ZesTopOnXe, CountsACardWithoutVfsOnce) {
  const StandIn card;
  expect_only_device(card, program(card, distinct_load));
}

TEST(ZesTopOnXe, TellsTwoCardsAndTwoTilesApart) {
  StandIn second{slot_with_63_vfs, Layout::two_tile};  // bound first, so it has DRM's card0
  StandIn first;
  first.set_vfs(2);
  second.set_vfs(3);
  const auto first_loads = program(first, distinct_load);
  const auto second_loads = program(second, [](unsigned engine, unsigned function) {
    return distinct_load(engine, function + 4);
  });

  const auto devices = run_zes_top();
  ASSERT_EQ(devices.size(), 2);
  expect_device(devices[0], first, first_loads);
  expect_device(devices[1], second, second_loads);
}

// N2: virtfn10 comes after virtfn2.
TEST(ZesTopOnXe, Keeps63VfsInOrder) {
  StandIn card{slot_with_63_vfs, Layout::two_tile};
  card.set_vfs(63);
  // Each function works on one engine, and no other function gives that engine the same load.
  expect_only_device(card, program(card, [](unsigned engine, unsigned function) {
                       return function % 8 == engine ? 20 + 20 * (function / 8) + engine : 0;
                     }));
}

// Of a zes-top that is still running, and may be in the middle of a line.
json latest_devices(const Process& top) {
  auto out = top.out_so_far();
  out.erase(out.rfind('\n'));
  return json::parse(out.substr(out.rfind('\n') + 1)).at("devices");
}

// The example rounds to whole points. So it prints a load of whole points only if it measured that
// within half of one.
void expect_example_to_show(const Loads& loads) {
  const auto outcome = run({ZES_TOP, "exec", "--", ZES_ENGINE_ACTIVITY}, with_loader());
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  for (std::size_t i = 0; i < loads.size(); ++i) {
    auto line = fmt::format("  engine {}, type [0-9]+, {} VFs: PF {}%", i, loads[i].size() - 1,
                            loads[i][0] / 10);
    for (std::size_t vf = 1; vf < loads[i].size(); ++vf) {
      line += fmt::format(", VF{} {}%", vf, loads[i][vf] / 10);
    }
    EXPECT_THAT(outcome.out, testing::ContainsRegex(line + "\n"));
  }
}

// Under smooth loads, and under bursts that xe extrapolates.
using ZesTopAndTheExample = testing::TestWithParam<unsigned>;
INSTANTIATE_TEST_SUITE_P(RoundUs, ZesTopAndTheExample, testing::Values(0, 1000));

// N1, N2. One zes-top runs through all the changes.
TEST_P(ZesTopAndTheExample, ShowThePfAnd7VfsBeforeAndAfterAChangeOfTheVfCount) {
  StandIn card;
  card.run_in_rounds_us(GetParam());
  const Process top{{ZES_TOP, "--json", "-s", "1000"}, with_loader()};
  unsigned step = 0;
  for (const unsigned vfs : {7, 3, 7}) {
    SCOPED_TRACE(fmt::format("step {}, with {} VFs", ++step, vfs));
    card.set_vfs(0);
    card.set_vfs(vfs);
    const auto loads = program(card, [&](unsigned engine, unsigned function) {
      return 10 + 30 * ((function + 3 * engine + step) % 8) + (engine == 8 ? 10 : 0);
    });
    expect_example_to_show(loads);
    // Two whole intervals, counted in samples: the guest's clock leaps while zes-top is loading.
    const auto samples = [&] { return std::ranges::count(top.out_so_far(), '\n'); };
    const auto enough = samples() + 3;
    for (int wait = 0; wait < 1000 && samples() < enough; ++wait) {
      std::this_thread::sleep_for(std::chrono::seconds{1});
    }
    ASSERT_GE(samples(), enough);
    expect_device(latest_devices(top).at(0), card, loads);
  }
}

Outcome run_zes_top_unprivileged(const std::string& capability = "") {
  const Installation copy{ZES_TOP};
  auto command = as_nobody(capability);
  command.insert(command.end(), {copy.program(), "--json", "-n", "1"});
  return run(command, with_loader_in(copy.lib()));
}

// The guest has no udev, so a node starts as root's alone.
void open_render_node_to_all() { fs::permissions("/dev/dri/renderD128", fs::perms::all); }

// N9
TEST(ZesTopOnXe, TellsAnUnprivilegedUserWhyThereAreNoNumbers) {
  StandIn card;
  card.set_vfs(1);
  open_render_node_to_all();
  const auto outcome = run_zes_top_unprivileged();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("\"partial\""));
  EXPECT_THAT(outcome.err, HasSubstr("cannot open the perf counters of " + card.pmu_name()));
  EXPECT_THAT(outcome.err, HasSubstr("lower kernel.perf_event_paranoid from 3"));
}

// N9
TEST(ZesTopOnXe, TellsAUserWhoMayNotOpenTheRenderNode) {
  const StandIn card;
  const auto outcome = run_zes_top_unprivileged();
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("/dev/dri/renderD128"));
  EXPECT_THAT(outcome.err, HasSubstr("group"));
}

TEST(ZesTopOnXe, AsksForACapabilityAndNotForRoot) {
  const StandIn card;
  const auto loads = program(card, distinct_load);
  open_render_node_to_all();
  // At Debian's default perf_event_paranoid, CAP_PERFMON is not enough.
  const auto outcome = run_zes_top_unprivileged("sys_admin");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  expect_device(json::parse(outcome.out).at("devices").at(0), card, loads);
}

}  // namespace
}  // namespace zes::test
