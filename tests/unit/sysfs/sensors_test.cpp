#include <drm/i915_drm.h>
#include <drm/xe_drm.h>

#include <cstring>

#include "backend/sysfs/i915/i915.hpp"
#include "backend/sysfs/xe/xe.hpp"
#include "unit/sysfs/machine.hpp"

namespace zes::test {
namespace {

constexpr std::uint64_t gibibyte = 1ULL << 30U;

// Answers either driver's query for its memory regions.
struct RegionKernel final : sysfs::Syscalls {
  struct Region {
    bool vram;
    std::uint64_t size;
    std::uint64_t used;
  };

  int perf_event_open(const perf_event_attr&, pid_t, int, int, unsigned long) override {
    return -1;
  }
  ssize_t read(int, void*, std::size_t) override { return -1; }
  int ioctl(int /*fd*/, unsigned long request, void* argument) override {
    if (request == DRM_IOCTL_XE_DEVICE_QUERY) {
      auto& query = *static_cast<drm_xe_device_query*>(argument);
      query.size = answer(query.data, sizeof(drm_xe_query_mem_regions), [](Region region) {
        return drm_xe_mem_region{
            .mem_class = region.vram, .total_size = region.size, .used = region.used};
      });
      return 0;
    }
    const auto items = static_cast<drm_i915_query*>(argument)->items_ptr;
    auto& item = *reinterpret_cast<drm_i915_query_item*>(items);
    const auto size = answer(item.data_ptr, sizeof(drm_i915_query_memory_regions), [](Region each) {
      return drm_i915_memory_region_info{.region = {.memory_class = each.vram},
                                         .probed_size = each.size,
                                         .unallocated_size = each.size - each.used};
    });
    item.length = item_error != 0 ? -item_error : static_cast<int>(size);
    return 0;
  }

  template <typename Make>
  std::uint32_t answer(std::uintptr_t data, std::size_t size, Make make) const {
    auto* out = reinterpret_cast<char*>(data);
    const auto count = static_cast<std::uint32_t>(regions.size()) + overcount;
    if (out != nullptr) std::memcpy(out, &count, sizeof count);
    for (const auto& region : regions) {
      const auto item = make(region);
      if (out != nullptr) std::memcpy(out + size, &item, sizeof item);
      size += sizeof item;
    }
    return static_cast<std::uint32_t>(size);
  }

  std::vector<Region> regions;
  std::uint32_t overcount = 0;
  int item_error = 0;
};

struct SensorFiles : testing::Test {
  using Files = std::initializer_list<std::pair<const char*, const char*>>;

  SensorFiles() { tree.add_card(spec); }

  void write(const std::string& folder, Files files) const {
    for (const auto& [name, text] : files) tree.write(spec.dir() + "/" + folder + name, text);
  }

  std::unique_ptr<Sensors> under(const std::string& driver, bool integrated = false) const {
    const sysfs::Host host{sysfs::Dir::root(tree.path().string()), kernel};
    const CardInfo card{.driver = driver, .integrated = integrated, .tiles = integrated ? 1U : 2U};
    return std::make_unique<Sensors>(sysfs::make_sensors(
        host, sysfs::PciFunction::list(host.root).value().at(0), card,
        driver == "xe" ? sysfs::xe_sensor_layout() : sysfs::i915_sensor_layout(card)));
  }

  FakeCard spec;
  FakeTree tree;
  std::shared_ptr<RegionKernel> kernel = std::make_shared<RegionKernel>();
  const std::string freq = "tile0/gt0/freq0/";
};

TEST_F(SensorFiles, XeHasAClockForEachGt) {
  write(freq,
        {{"act_freq", "0\n"}, {"cur_freq", "1200"}, {"rpe_freq", "900"}, {"rpn_freq", "400"}});
  write("", {{"tile0/gt1/freq0/act_freq", "1500"}, {"tile1/gt2/freq0/act_freq", "700"}});
  const auto clocks = under("xe")->clocks().value();
  ASSERT_EQ(clocks.size(), 3);
  EXPECT_EQ(clocks[0].facts.min_mhz, 400);
  EXPECT_EQ(clocks[0].facts.max_mhz, 2400);
  const auto state = clocks[0].read().value();
  EXPECT_EQ(state.actual_mhz, 0);
  EXPECT_EQ(state.requested_mhz, 1200);
  EXPECT_EQ(state.efficient_mhz, 900);
  EXPECT_TRUE(clocks[1].facts.media);
  EXPECT_EQ(clocks[1].read()->actual_mhz, 1500);
  EXPECT_FALSE(clocks[2].facts.media);
  EXPECT_EQ(clocks[2].tile, 1);
}

TEST_F(SensorFiles, ThrottleReasonsCountOnlyWhileTheStatusIsSet) {
  write(freq, {{"act_freq", "800"}});
  const auto clock = under("xe")->clocks().value().at(0);
  const Throttle thermal{.thermal = true};
  for (const auto& [name, expected] : {std::pair{"pl1", Throttle{.sustained_power = true}},
                                       {"pl2", {.burst_power = true}},
                                       {"pl4", {.current = true}},
                                       {"vr_tdc", {.current = true}},
                                       {"thermal", thermal},
                                       {"prochot", thermal},
                                       {"ratl", thermal},
                                       {"vr_thermalert", thermal}}) {
    write(freq + "throttle/reason_", {{name, "1\n"}});
    write(freq, {{"throttle/status", "1\n"}});
    EXPECT_EQ(clock.read()->throttle, expected) << name;
    write(freq, {{"throttle/status", "0\n"}});
    EXPECT_EQ(clock.read()->throttle, Throttle{}) << name;
    write(freq + "throttle/reason_", {{name, "0\n"}});
  }
}

// N9
TEST_F(SensorFiles, ABadClockFileCostsItsOwnValue) {
  write(freq, {{"act_freq", "fast"}, {"cur_freq", "1200"}});
  const auto clock = under("xe")->clocks().value().at(0);
  EXPECT_EQ(clock.read().value().actual_mhz, std::nullopt);
  EXPECT_EQ(clock.read().value().requested_mhz, 1200);
  write(freq, {{"cur_freq", ""}});
  EXPECT_TRUE(fails(clock.read(), Cause::failed, "act_freq: unexpected content 'fast'"));
}

TEST_F(SensorFiles, I915sSecondGtIsMediaOrATileAndSurvivesANewCardNumber) {
  write("drm/card0/gt/", {{"gt0/rps_act_freq_mhz", "300"}, {"gt1/rps_act_freq_mhz", "100"}});
  EXPECT_EQ(under("i915")->clocks().value().at(1).tile, 1);
  const auto media = under("i915", true)->clocks().value().at(1);
  EXPECT_EQ(media.tile, 0);
  EXPECT_TRUE(media.facts.media);

  tree.remove(spec.dir() + "/drm/card0");
  write(
      "drm/card3/gt/gt1/",
      {{"rps_act_freq_mhz", "650"}, {"throttle_reason_status", "1"}, {"throttle_reason_pl2", "1"}});
  EXPECT_EQ(media.read().value().actual_mhz, 650);
  EXPECT_EQ(media.read().value().throttle, Throttle{.burst_power = true});
}

TEST_F(SensorFiles, HwmonIsFoundAgainUnderANewNumber) {
  write("hwmon/hwmon2/", {{"name", "xe\n"},
                          {"energy2_input", "5000000000\n"},
                          {"temp2_input", "-1500\n"},
                          {"temp3_input", "hot\n"}});
  const auto meters = under("xe")->energy_meters().value();
  ASSERT_EQ(meters.size(), 1);
  EXPECT_EQ(meters[0].facts, EnergyScope::package);
  EXPECT_EQ(meters[0].read(), 5'000'000'000U);
  const auto thermometers = under("xe")->plain[temperature_kind]().value();
  EXPECT_EQ(thermometers.at(0).read(), -1.5);
  EXPECT_EQ(thermometers.at(1).facts, Site::memory);
  EXPECT_TRUE(fails(thermometers[1].read(), Cause::failed, "temp3_input"));

  tree.remove(spec.dir() + "/hwmon/hwmon2");
  write("hwmon/hwmon7/", {{"name", "xe\n"}, {"energy2_input", "12\n"}});
  EXPECT_EQ(meters[0].read(), 12U);
}

TEST_F(SensorFiles, I915HasAnEnergyMeterForEachTile) {
  write("hwmon/hwmon4/", {{"name", "i915_gt1"}, {"energy1_input", "30"}});
  write("hwmon/hwmon5/", {{"name", "i915"}, {"energy1_input", "70"}, {"temp1_input", "41000"}});
  const auto meters = under("i915")->energy_meters().value();
  ASSERT_EQ(meters.size(), 2);
  EXPECT_EQ(meters[0].read(), 70U);
  EXPECT_EQ(meters[1].tile, 1);
  EXPECT_EQ(meters[1].read(), 30U);
  EXPECT_EQ(under("i915")->plain[temperature_kind]().value().at(0).read(), 41.0);
}

TEST_F(SensorFiles, EachFanIsASensorAndMayStandStill) {
  write("hwmon/hwmon2/", {{"name", "xe\n"}, {"fan1_input", "1450\n"}, {"fan3_input", "0\n"}});
  write("hwmon/hwmon3/", {{"name", "i915\n"}, {"fan1_input", "900\n"}});
  const auto fans = under("xe")->plain[fan_kind]().value();
  ASSERT_EQ(fans.size(), 2);
  EXPECT_EQ(fans[0].read(), 1450.0);
  EXPECT_EQ(fans[1].read(), 0.0);
  EXPECT_EQ(under("i915")->plain[fan_kind]().value().at(0).read(), 900.0);
}

TEST_F(SensorFiles, ALackOfDescriptorsIsNotALackOfSensors) {
  const auto sensors = under("xe");
  EXPECT_TRUE(fails(sensors->clocks(), Cause::unsupported, "no clocks"));
  EXPECT_TRUE(fails(sensors->plain[temperature_kind](), Cause::unsupported, "no temperature"));
  const NoDescriptorsLeft none;
  EXPECT_TRUE(fails(sensors->clocks(), Cause::exhausted, "ulimit"));
  EXPECT_TRUE(fails(sensors->plain[temperature_kind](), Cause::exhausted, "ulimit"));
}

// N9
TEST_F(SensorFiles, VramIsPerTileAndHiddenUseIsNotZero) {
  for (const auto* driver : {"xe", "i915"}) {
    kernel->regions = {{false, 64 * gibibyte, 1}, {true, 8 * gibibyte, 0}, {true, gibibyte, 77}};
    const auto descriptors = open_descriptors();
    const auto memories = under(driver)->memories().value();
    ASSERT_EQ(memories.size(), 2) << driver;
    EXPECT_EQ(memories[0].facts.size_bytes, 8 * gibibyte);
    EXPECT_TRUE(fails(memories[0].read(), Cause::permission, "CAP_PERFMON"));
    EXPECT_EQ(memories[1].tile, 1);
    EXPECT_EQ(memories[1].read(), 77U);
    EXPECT_EQ(open_descriptors(), descriptors);
    kernel->regions.pop_back();
    EXPECT_TRUE(fails(memories[1].read(), Cause::unavailable, "region"));
  }
}

TEST_F(SensorFiles, AnIntegratedGpuHasSystemMemory) {
  kernel->regions = {{false, 16 * gibibyte, 4096}};
  const auto memory = under("xe", true)->memories().value().at(0);
  EXPECT_FALSE(memory.facts.on_device);
  EXPECT_EQ(memory.read(), 4096U);
  EXPECT_TRUE(fails(under("i915", true)->memories()->at(0).read(), Cause::unsupported, "track"));
}

TEST_F(SensorFiles, ABadAnswerOfI915IsAnError) {
  kernel->overcount = 1;
  EXPECT_TRUE(fails(under("i915")->memories(), Cause::failed, "malformed"));
  kernel->item_error = EINVAL;
  EXPECT_TRUE(fails(under("i915")->memories(), Cause::unsupported, "no memory regions"));
}

}  // namespace
}  // namespace zes::test
