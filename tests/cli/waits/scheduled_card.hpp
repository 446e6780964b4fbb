#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>
#include <string>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "unit/mock/mock_rig.hpp"
#include "zes-top/model/sampler.hpp"
#include "zes/mock_workload.h"

namespace zes::test {

// What a function asks of the one engine: `work_ms` in each `period_ms`.
struct Tenant {
  std::uint32_t quantum_ms = 16;
  double work_ms = 0;
  double period_ms = 0;  // 0: without a pause
  bool keeps_idle_turn = false;
};

inline Tenant hog(std::uint32_t quantum_ms) { return {quantum_ms, 60'000}; }
inline constexpr Tenant desktop{16, 4, 16.7};

// The mock's scheduler on the manual clock, seen as zes-top sees it. The PF comes first.
class ScheduledCard {
 public:
  explicit ScheduledCard(const std::vector<Tenant>& tenants)
      : functions_{tenants.size()}, rig_{MockRig::from(scenario(tenants))} {
    rig_.advance(std::chrono::milliseconds{500});
  }

  top::DeviceSample sample(const std::function<void()>& meanwhile) {
    const auto before = state();
    meanwhile();
    return top::sample_between(&before, state());
  }

  top::DeviceSample sample_second() {
    return sample([&] { rig_.advance(std::chrono::seconds{1}); });
  }

  void set_quantum(std::uint32_t function, std::uint64_t ms) const {
    EXPECT_EQ(call<zes_mock_set_time_slice_fn>("zesMockSetTimeSlice")(
                  address, function, static_cast<std::uint32_t>(ms), 0),
              ZES_MOCK_OK);
    rig_.advance(std::chrono::milliseconds{500});
  }

  // Runs short jobs of an otherwise idle function at random moments for a second.
  double longest_true_wait_ms(std::uint32_t function, std::mt19937& random) const {
    constexpr std::uint64_t work_us = 500;
    constexpr std::uint64_t launch_and_sync_us = 30;
    zes_mock_stream_t stream = 0;
    call<zes_mock_create_stream_fn>("zesMockCreateStream")(address, function, 0, 0, &stream);
    std::uint64_t longest_us = 0;
    for (std::uint64_t spent_us = 0; spent_us < 1'000'000;) {
      const std::chrono::microseconds pause{1000 + random() % 8000};
      rig_.advance(pause);
      const zes_mock_job_desc_t desc{.size = sizeof desc,
                                     .slices = 1,
                                     .engine_class = "render",
                                     .slice_us = work_us,
                                     .measure = 1};
      zes_mock_job_t job = 0;
      zes_mock_job_info_t info{.size = sizeof info};
      call<zes_mock_submit_job_fn>("zesMockSubmitJob")(stream, &desc, &job);
      EXPECT_EQ(call<zes_mock_wait_job_fn>("zesMockWaitJob")(job, 60'000'000, &info), ZES_MOCK_OK);
      longest_us = std::max(longest_us, info.launched.in_all_us - work_us - launch_and_sync_us);
      spent_us += pause.count() + info.launched.in_all_us;
    }
    return static_cast<double>(longest_us) / 1e3;
  }

 private:
  template <typename Function>
  Function call(const char* name) const {
    return reinterpret_cast<Function>(rig_.backend->find_function(name));
  }

  static std::string scenario(const std::vector<Tenant>& tenants) {
    auto text = fmt::format("clock = 'manual'\n[[device]]\nengines = ['rcs0']\nvfs = {}\n",
                            tenants.size() - 1);
    for (int number = 0; const auto& [quantum_ms, work_ms, period_ms, keeps] : tenants) {
      text +=
          fmt::format("[[device.function]]\nfunction = {}\nquantum_ms = {}\nkeep_idle_turn = {}\n",
                      number, quantum_ms, keeps);
      if (work_ms > 0) {
        text += fmt::format(
            "[[device.stream]]\nname = 's{0}'\nfunction = {0}\n[[device.job]]\nstream = 's{0}'\n"
            "class = 'render'\nslice_ms = {1:.3f}\nevery_ms = {2:.3f}\n",
            number, work_ms, period_ms);
      }
      if (period_ms > 0) text += fmt::format("deadline_ms = {:.3f}\n", 2 * period_ms);
      ++number;
    }
    return text;
  }

  CardState state() const {
    const auto now = rig_.read().taken.time_since_epoch();
    Totals totals{static_cast<std::uint64_t>(now / std::chrono::microseconds{1}),
                  {0},
                  FunctionTimes(1),
                  fail(Cause::unsupported, "not read")};
    for (const double ms : rig_.busy_ms()) {
      totals.busy_us[0] += totals.function_busy_us->front().emplace_back(std::llround(ms * 1e3));
    }
    CardState card{.engines = std::vector<EngineId>(1), .totals = totals};
    for (std::uint32_t number = 0; number < functions_; ++number) {
      card.functions->push_back({.schedule = rig_.card().schedule(number)});
    }
    return card;
  }

  std::size_t functions_;
  MockRig rig_;
};

}  // namespace zes::test
