// Many threads at once, through the loader. `tools/test tsan` runs these under ThreadSanitizer.
#include <array>
#include <atomic>
#include <barrier>
#include <functional>
#include <thread>

#include <zes/mock_workload.h>
#include <zes/shim.h>

#include "api/driver_tables.hpp"
#include "api/rig.hpp"

namespace zes::test {
namespace {

// Starts the jobs together, and waits for them all.
void run_together(const std::vector<std::function<void()>>& jobs) {
  std::barrier start{std::ssize(jobs)};
  std::vector<std::jthread> threads;
  threads.reserve(jobs.size());
  for (const auto& job : jobs) {
    threads.emplace_back([&] {
      start.arrive_and_wait();
      job();
    });
  }
}

// The readings of one counter, as one thread sees them.
class History {
 public:
  void expect_n5(zes_engine_stats_t now) {
    EXPECT_GT(now.timestamp, 0);
    if (last_.timestamp != 0) {
      EXPECT_GE(now.timestamp, last_.timestamp);
      EXPECT_GE(now.activeTime, last_.activeTime);
      EXPECT_LE(now.activeTime - last_.activeTime, now.timestamp - last_.timestamp);
    }
    last_ = now;
  }

 private:
  zes_engine_stats_t last_{};
};

// What a thread finds with its first calls.
struct Findings {
  std::vector<zes_device_handle_t> devices;
  std::vector<zes_engine_handle_t> engines;
  std::vector<zes_vf_handle_t> vfs;
  std::vector<zes_freq_handle_t> clocks;
  std::vector<zes_mem_handle_t> memories;
  std::vector<zes_pwr_handle_t> meters;
  std::vector<zes_temp_handle_t> thermometers;
  std::string name;

  bool operator==(const Findings&) const = default;
};

Findings make_first_calls(zes_driver_handle_t driver) {
  Findings found{.devices = list(zesDeviceGet, driver)};
  auto* card = found.devices.at(card_device);
  zes_device_properties_t properties{.stype = ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  EXPECT_OK(zesDeviceGetProperties(card, &properties));
  found.name = properties.modelName;
  found.engines = list(zesDeviceEnumEngineGroups, card);
  found.vfs = list(zesDeviceEnumEnabledVFExp, card);
  found.clocks = list(zesDeviceEnumFrequencyDomains, card);
  found.memories = list(zesDeviceEnumMemoryModules, card);
  found.meters = list(zesDeviceEnumPowerDomains, card);
  found.thermometers = list(zesDeviceEnumTemperatureSensors, card);
  EXPECT_EQ(list(zesDeviceProcessesGetState, card).size(), card_processes);
  EXPECT_GT(activity(found.engines.at(ccs0)).timestamp, 0);
  return found;
}

// ctest gives each test a process, so these are the first calls.
TEST(FirstCalls, RaceThroughTheLoaderAndAgree) {
  select_scenario();
  std::array<Findings, 8> findings;
  std::vector<std::function<void()>> jobs;
  jobs.reserve(findings.size());
  for (auto& found : findings) jobs.emplace_back([&] { found = make_first_calls(open_driver()); });
  run_together(jobs);
  EXPECT_EQ(findings[0].engines.size(), card_handles);
  EXPECT_EQ(findings[0].vfs.size(), card_vfs);
  EXPECT_THAT(findings, testing::Each(findings[0]));
}

// The loader lets one thread initialise the driver; a client without a loader may let all.
TEST(FirstCalls, RaceWithoutTheLoader) {
  select_scenario();
  const DriverTables tables;
  run_together({8, [&] {
                  EXPECT_OK(tables.global.pfnInit(0));
                  std::uint32_t count = 1;
                  zes_driver_handle_t driver = nullptr;
                  ASSERT_OK(tables.driver.pfnGet(&count, &driver));
                  EXPECT_EQ(list(tables.device.pfnGet, driver).size(), device_count);
                }});
}

class Threads : public Rig {
 protected:
  static constexpr std::uint32_t most_vfs = 7;

  // Whether a call succeeded. It may fail only in the ways that `disturb` provokes.
  static bool succeeded(ze_result_t result) {
    EXPECT_THAT(result,
                testing::AnyOf(ZE_RESULT_SUCCESS, ZE_RESULT_ERROR_DEVICE_LOST,
                               ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS,
                               ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, ZE_RESULT_ERROR_NOT_AVAILABLE));
    return result == ZE_RESULT_SUCCESS;
  }

  // Repeats `step` until the disturbance is over, and once more. Threads take turns often even on
  // one core, and share nothing that would order them in the eyes of ThreadSanitizer.
  void repeat(const std::function<void()>& step) {
    for (bool last = false; !last && !HasFailure(); std::this_thread::yield()) {
      last = over_.load(std::memory_order_relaxed);
      step();
    }
  }

  void read_engine(std::uint32_t engine) {
    History total;
    std::array<History, most_vfs + 1> functions;
    repeat([&] {
      std::array<zes_engine_stats_t, most_vfs + 1> stats{};
      if (succeeded(zesEngineGetActivity(engines[engine], stats.data()))) total.expect_n5(stats[0]);
      std::uint32_t count = stats.size();
      if (!succeeded(zesEngineGetActivityExt(engines[engine], &count, stats.data()))) return;
      for (std::uint32_t i = 0; i < count; ++i) functions.at(i).expect_n5(stats[i]);
    });
  }

  void read_vf(zes_vf_handle_t vf) {
    std::array<History, card_engines> histories;
    repeat([&] {
      zes_vf_exp2_capabilities_t capabilities{};
      succeeded(zesVFManagementGetVFCapabilitiesExp2(vf, &capabilities));
      std::array<zes_vf_util_engine_exp2_t, card_engines> rows{};
      std::uint32_t count = rows.size();
      if (!succeeded(zesVFManagementGetVFEngineUtilizationExp2(vf, &count, rows.data()))) return;
      for (std::uint32_t i = 0; i < count; ++i) {
        histories.at(i).expect_n5({rows[i].activeCounterValue, rows[i].samplingCounterValue});
      }
    });
  }

  void read_sensors(const Findings& found) {
    zes_power_energy_counter_t last{};
    repeat([&] {
      zes_freq_state_t frequency{};
      succeeded(zesFrequencyGetState(found.clocks.at(0), &frequency));
      zes_mem_state_t memory{};
      succeeded(zesMemoryGetState(found.memories.at(0), &memory));
      double celsius = 0;
      succeeded(zesTemperatureGetState(found.thermometers.at(0), &celsius));
      zes_power_energy_counter_t now{};
      if (!succeeded(zesPowerGetEnergyCounter(found.meters.at(0), &now))) return;
      EXPECT_TRUE(now.energy >= last.energy && now.timestamp >= last.timestamp);
      last = now;
    });
  }

  void read_processes() {
    const auto get_processes = extension<zes_shim_get_processes_fn>(driver, "zesShimGetProcesses");
    History ffmpeg;
    repeat([&] {
      std::array<zes_process_state_t, card_processes> states{};
      std::uint32_t count = card_processes;
      succeeded(zesDeviceProcessesGetState(card, &count, states.data()));
      std::array<zes_shim_process_t, card_processes> all{{{.size = sizeof all[0]}}};
      if (!succeeded(get_processes(&card_address, &count, all.data()))) return;
      ffmpeg.expect_n5({all[1].busy_us[ZES_SHIM_CLASS_COMPUTE], all[1].timestamp_us});
    });
  }

  void read_entitlement(std::uint32_t function) {
    const auto get_profile = extension<zes_shim_get_profile_fn>(driver, "zesShimGetProfile");
    const auto get = extension<zes_shim_get_entitlement_fn>(driver, "zesShimGetEntitlement");
    zes_shim_entitlement_t last{};
    repeat([&] {
      zes_shim_profile_t profile{.size = sizeof profile};
      succeeded(get_profile(&card_address, function, &profile));
      zes_shim_entitlement_t now{.size = sizeof now};
      if (!succeeded(get(&card_address, function, ccs0, &now))) return;
      EXPECT_TRUE(now.active_us >= last.active_us && now.entitled_us >= last.entitled_us);
      last = now;
    });
  }

  void enumerate_and_explain() {
    const auto get_device = extension<zes_shim_get_device_fn>(driver, "zesShimGetDevice");
    const auto get_owner = extension<zes_shim_get_owner_fn>(driver, "zesShimGetOwner");
    const auto explain = extension<zes_shim_explain_fn>(driver, "zesShimExplain");
    repeat([&] {
      std::array<zes_device_handle_t, device_count> found{};
      std::uint32_t count = found.size();
      EXPECT_OK(zesDeviceGet(driver, &count, found.data()));
      EXPECT_EQ(found[0], devices[0]);

      std::array<zes_vf_handle_t, most_vfs> enabled{};
      count = enabled.size();
      if (succeeded(zesDeviceEnumEnabledVFExp(card, &count, enabled.data())) && count > 0) {
        EXPECT_EQ(enabled[0], vfs[0]);
      }

      zes_shim_device_t device{.size = sizeof device};
      EXPECT_OK(get_device(&card_address, &device));
      zes_shim_owner_t owner{.size = sizeof owner};
      succeeded(get_owner(&card_address, 2, &owner));
      zes_shim_status_t status{.size = sizeof status};
      for (int topic = 0; topic <= ZES_SHIM_TOPIC_OWNER; ++topic) {
        EXPECT_OK(explain(&card_address, static_cast<zes_shim_topic_t>(topic), 0, &status));
      }
    });
  }

  void pass_time() {
    for (int step = 0; step < 4; ++step) {
      mock.advance(1700us);
      std::this_thread::yield();
    }
  }

  void disturb() {
    for (std::uint32_t round = 0; round < 24; ++round) {
      mock.set_vf_count(round * 3 % (most_vfs + 1));
      pass_time();
      for (const auto fault :
           {ZES_MOCK_FAULT_JUMP, ZES_MOCK_FAULT_STEP_BACK, ZES_MOCK_FAULT_WRAP}) {
        mock.inject(fault, 1 + 10 * round);
        pass_time();
      }
      mock.inject(ZES_MOCK_FAULT_RESET);
      const auto lasting = std::array{ZES_MOCK_FAULT_LOST, ZES_MOCK_FAULT_DENIED,
                                      ZES_MOCK_FAULT_NO_VF_COUNTERS}[round % 3];
      mock.inject(lasting);
      pass_time();
      mock.clear(lasting);
      pass_time();
    }
    over_.store(true, std::memory_order_relaxed);
  }

 private:
  std::atomic<bool> over_ = false;
};

TEST_F(Threads, NoCounterFallsOrOutrunsTimeAmidVfChangesAndFaultsN5) {
  for (std::uint32_t function = 0; function <= card_vfs; ++function) {
    mock.set_load(function, "ccs0", 25);
  }
  mock.set_load(3, "vcs0", 100);
  const auto before = activity(engines[ccs0]);

  run_together(
      {[&] { read_engine(ccs0); }, [&] { read_engine(ccs0); }, [&] { read_engine(media_all); },
       [&] { read_engine(all_engines); }, [&] { read_vf(vfs[0]); }, [&] { read_vf(vfs[2]); },
       [&] { enumerate_and_explain(); }, [&] { enumerate_and_explain(); }, [&] { disturb(); }});

  mock.set_vf_count(card_vfs);
  busy_us(ccs0, 1s);
  EXPECT_GT(activity(engines[ccs0]).activeTime, before.activeTime);
}

TEST_F(Threads, NoEnergyProcessTimeOrEntitlementFallsAmidVfChangesAndFaultsN5) {
  mock.set_load(0, "ccs0", 60);
  mock.set_load(2, "ccs0", 40);
  const auto found = make_first_calls(driver);

  run_together({[&] { read_sensors(found); }, [&] { read_sensors(found); },
                [&] { read_processes(); }, [&] { read_processes(); }, [&] { read_entitlement(0); },
                [&] { read_entitlement(2); }, [&] { enumerate_and_explain(); },
                [&] { disturb(); }});

  zes_power_energy_counter_t counter{};
  EXPECT_OK(zesPowerGetEnergyCounter(found.meters.at(0), &counter));
  EXPECT_GT(counter.energy, 0);
}

// Threads run jobs that send messages, or inject their own. Whichever thread moves the clock runs
// the handler, while the injectors keep replacing it.
class MessageThreads : public Rig {
 protected:
  static constexpr std::uint32_t service = 9;
  static constexpr std::uint64_t rounds = 40;
  using Words = std::array<std::uint64_t, 16>;

  static void hear(void* context, const zes_mock_message_t* message, std::uint64_t* reply) {
    auto& self = *static_cast<MessageThreads*>(context);
    const std::vector words(message->words, message->words + message->word_count);
    ASSERT_EQ(words.size(), message->job == 0 ? 14 : Words{}.size());
    EXPECT_THAT(words, testing::Each(words[0]));
    EXPECT_GE(activity(self.engines[ccs0]).timestamp, message->timestamp_us);
    self.sum.fetch_add(words[0], std::memory_order_relaxed);
    reply[0] = words[0];
  }

  void listen(zes_mock_handler_fn handler) {
    const auto set_handler = extension<zes_mock_set_handler_fn>(driver, "zesMockSetHandler");
    EXPECT_EQ(set_handler(card_name, service, handler, this), ZES_MOCK_OK);
  }

  void run_jobs(std::uint32_t function) {
    const auto create = extension<zes_mock_create_stream_fn>(driver, "zesMockCreateStream");
    const auto submit = extension<zes_mock_submit_job_fn>(driver, "zesMockSubmitJob");
    const auto wait = extension<zes_mock_wait_job_fn>(driver, "zesMockWaitJob");
    zes_mock_stream_t stream = 0;
    ASSERT_EQ(create(card_name, function, 0, 0, &stream), ZES_MOCK_OK);
    for (std::uint64_t round = 1; round <= rounds; ++round, std::this_thread::yield()) {
      Words words{};
      words.fill(round);
      const zes_mock_job_message_t message{500, service, words.size(), words.data()};
      const zes_mock_job_desc_t desc{.size = sizeof desc,
                                     .slices = 1,
                                     .engine_class = "compute",
                                     .slice_us = 1000,
                                     .messages = &message,
                                     .message_count = 1};
      zes_mock_job_t job = 0;
      zes_mock_job_info_t info{.size = sizeof info};
      ASSERT_EQ(submit(stream, &desc, &job), ZES_MOCK_OK);
      ASSERT_EQ(wait(job, 60'000'000, &info), ZES_MOCK_OK);
      EXPECT_EQ(info.status, ZES_MOCK_JOB_SUCCESS);
    }
  }

  void inject_messages() {
    const auto send = extension<zes_mock_send_packet_fn>(driver, "zesMockSendPacket");
    for (std::uint64_t round = 1; round <= rounds; ++round) {
      listen(hear);
      std::array<std::uint64_t, ZES_MOCK_PACKET_WORDS> packet{};
      packet.fill(round);
      std::uint64_t id = 0;
      std::array<std::uint64_t, 2> reply{};
      for (const auto flag : {ZES_MOCK_PACKET_BEGIN, ZES_MOCK_PACKET_END}) {
        packet[0] = ZES_MOCK_PACKET_HEADER(flag, 7, id);
        ASSERT_EQ(send(card_name, service, packet.data(), &id, reply.data()), ZES_MOCK_OK);
        std::this_thread::yield();
      }
      EXPECT_EQ(reply[0], round);
    }
  }

  std::atomic<std::uint64_t> sum = 0;
};

TEST_F(MessageThreads, EveryMessageOfJobsAndInjectorsArrivesWholeAndOnce) {
  const auto before = activity(engines[ccs0]);
  listen(hear);
  run_together({[&] { run_jobs(0); }, [&] { run_jobs(1); }, [&] { run_jobs(1); },
                [&] { inject_messages(); }, [&] { inject_messages(); }});

  const auto flush = extension<zes_mock_flush_messages_fn>(driver, "zesMockFlushMessages");
  EXPECT_EQ(flush(card_name), ZES_MOCK_OK);
  listen(nullptr);
  EXPECT_EQ(sum, 5 * rounds * (rounds + 1) / 2);
  const auto active_us = activity(engines[ccs0]).activeTime - before.activeTime;
  EXPECT_NEAR(static_cast<double>(active_us), 3 * rounds * 1000, 2);
}

}  // namespace
}  // namespace zes::test
