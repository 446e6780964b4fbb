// A card's limits, link, BARs, schedulers and state, and the meter of an integrated GPU.
#include <cerrno>

#include <gmock/gmock.h>

#include "backend/sysfs/i915/i915.hpp"
#include "unit/sysfs/machine.hpp"

namespace zes::test {
namespace {

using testing::FieldsAre;

struct SettingFiles : Machine {
  SettingFiles() { plug(b60); }

  void write(const std::string& folder,
             std::initializer_list<std::pair<const char*, const char*>> files) const {
    for (const auto& [name, text] : files) tree.write(b60.dir() + "/" + folder + name, text);
  }

  template <typename Kind>
  std::vector<Sensor<Kind>> find(const Kind& kind) const {
    return (*checked_card()->sensors())[kind]().value();
  }

  Sensors under_i915(bool integrated = false) const {
    const sysfs::Host host{sysfs::Dir::root(tree.path().string()), kernel};
    const CardInfo card{.driver = "i915", .integrated = integrated};
    return make_sensors(host, sysfs::PciFunction::list(host.root).value().at(0), card,
                        sysfs::i915_sensor_layout(card));
  }
};

TEST_F(SettingFiles, EachMeterHasTheLimitsOfItsChannel) {
  write("hwmon/hwmon2/", {{"name", "xe\n"},
                          {"energy1_input", "1"},
                          {"energy2_input", "1"},
                          {"power1_max", "0\n"},
                          {"power1_cap", "210000000\n"},
                          {"power1_cap_interval", "15\n"},
                          {"power1_rated_max", "190000000\n"},
                          {"curr1_crit", "35000\n"},
                          {"power1_crit", "high"}});
  const auto limits = find(limit_kind);
  ASSERT_EQ(limits.size(), 2);
  EXPECT_EQ(limits[0].facts.default_mw, 190'000U);
  const auto none = std::nullopt;
  EXPECT_THAT(limits[0].read().value(), FieldsAre(0U, none, 210'000U, 15U, none, 35'000U));
  EXPECT_TRUE(fails(limits[1].read(), Cause::unsupported, "no limits"));
  write("hwmon/hwmon2/", {{"power2_max", "120000000\n"}});
  EXPECT_EQ(limits[1].read().value().sustained_mw, 120'000U);
}

TEST_F(SettingFiles, ARangeWithAnUnknownEndIsAnError) {
  write("tile0/gt0/freq0/", {{"act_freq", "0"}, {"min_freq", "1200\n"}});
  const auto range = find(range_kind).at(0);
  EXPECT_TRUE(fails(range.read(), Cause::unsupported, "max_freq"));
  write("tile0/gt0/freq0/", {{"max_freq", "2400\n"}});
  EXPECT_THAT(range.read().value(), FieldsAre(1200U, 2400U));

  write("drm/card0/gt/gt0/rps_",
        {{"act_freq_mhz", "0"}, {"min_freq_mhz", "300"}, {"max_freq_mhz", "900"}});
  EXPECT_THAT(under_i915()[range_kind]().value().at(0).read().value(), FieldsAre(300U, 900U));
}

TEST_F(SettingFiles, SchedulersCountInMicrosecondsUnderEitherDriver) {
  write("tile0/gt1/engines/vcs/", {{"timeslice_duration_us", "500\n"},
                                   {"preempt_timeout_us", "7000\n"},
                                   {"job_timeout_ms", "5000\n"},
                                   {".defaults/timeslice_duration_us", "1000\n"},
                                   {".defaults/preempt_timeout_us", "640000\n"}});
  const auto schedulers = find(scheduler_kind);
  ASSERT_EQ(schedulers.size(), 1);
  EXPECT_EQ(schedulers[0].facts.engine_class, EngineClass::video);
  const auto state = schedulers[0].read().value();
  EXPECT_THAT(state.current, FieldsAre(500, 7000, 5'000'000U));
  EXPECT_THAT(state.defaults.value(), FieldsAre(1000, 640'000, std::nullopt));

  write("drm/card0/engine/rcs0/",
        {{"timeslice_duration_ms", "1\n"}, {"preempt_timeout_ms", "7500\n"}});
  EXPECT_THAT(under_i915()[scheduler_kind]().value().at(0).read().value().current,
              FieldsAre(1000, 7'500'000, std::nullopt));
}

TEST_F(SettingFiles, TheLinkIsThatOfTheCardsOwnBridgeIfItHasOne) {
  write("", {{"max_link_speed", "2.5 GT/s PCIe\n"},
             {"max_link_width", "1\n"},
             {"current_link_speed", "2.5 GT/s PCIe\n"},
             {"current_link_width", "1\n"}});
  EXPECT_THAT(find(link_kind).at(0).read().value(), FieldsAre(1, 1));
  write("../../", {{"vendor", "0x8086\n"},
                   {"current_link_speed", "16.0 GT/s PCIe\n"},
                   {"current_link_width", "4\n"}});
  EXPECT_THAT(find(link_kind).at(0).read().value(), FieldsAre(4, 4));
}

TEST_F(SettingFiles, BarsLeaveOutPortsAndTheWindowsOfVfs) {
  const std::string none = "0x0000000000000000 0x0000000000000000 0x0000000000000000\n";
  tree.write(b60.dir() + "/resource",
             "0x00000000f5000000 0x00000000f5ffffff 0x0000000000140204\n" + none +
                 "0x000000f800000000 0x000000fbffffffff 0x000000000014220c\n" + none +
                 "0x0000000000003000 0x000000000000303f 0x0000000000040101\n" + none +
                 "0x00000000f6000000 0x00000000f61fffff 0x0000000000046200\n"
                 "0x000000fc00000000 0x000000fc06ffffff 0x000000000014220c\n");
  const auto bars = find(bar_kind);
  ASSERT_EQ(bars.size(), 3);
  EXPECT_THAT(bars[1].read().value(), FieldsAre(0xf8'0000'0000, 16ULL << 30U));
  EXPECT_EQ(bars[2].facts.index, rom_bar);
}

TEST_F(SettingFiles, AWedgedXeRefusesItsIoctls) {
  const auto health = find(health_kind).at(0);
  EXPECT_FALSE(health.read().value().wedged);
  kernel->query_error = ECANCELED;
  EXPECT_TRUE(health.read().value().wedged);
  tree.remove(b60.render_node());
  EXPECT_TRUE(fails(health.read(), Cause::unsupported, "renderD128"));
}

TEST_F(SettingFiles, AnIntegratedGpuIsMeteredByTheProcessor) {
  EXPECT_TRUE(fails(under_i915(true).energy_meters(), Cause::unsupported, "power/energy-gpu"));
  const FakeCard rapl{.index = 9};
  const std::string pmu = "sys/bus/event_source/devices/power/";
  tree.write(pmu + "type", std::to_string(rapl.pmu_type()));
  tree.write(pmu + "format/event", "config:0-7\n");
  tree.write(pmu + "events/energy-gpu", "event=0x04\n");
  EXPECT_TRUE(fails(under_i915().energy_meters(), Cause::unsupported, "hwmon"));

  kernel->open_error = EACCES;
  const auto meter = under_i915(true).energy_meters().value().at(0);
  EXPECT_EQ(meter.facts, EnergyScope::gpu);
  EXPECT_FALSE(meter.bounds) << "it may stand still, and read 0 W";
  EXPECT_TRUE(fails(meter.read(), Cause::permission, "power"));
  kernel->open_error = 0;
  kernel->set_count(rapl, 4, 5ULL << 31U);
  EXPECT_EQ(meter.read(), 2'500'000U);
}

}  // namespace
}  // namespace zes::test
