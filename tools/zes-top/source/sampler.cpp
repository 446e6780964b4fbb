#include "zes-top/source/sampler.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "support/stuck_counter.hpp"
#include "support/text.hpp"
#include "zes-top/model/marks.hpp"
#include "zes-top/model/process_shares.hpp"
#include "zes-top/model/sensors.hpp"

namespace zes::top {
namespace {

Share unknown_share(const char* reason) { return fail(Cause::unavailable, reason); }

Share engine_share(const zes_engine_stats_t& before, const zes_engine_stats_t& after) {
  return share_between({before.activeTime, before.timestamp}, {after.activeTime, after.timestamp});
}

// Why the `counters` of two readings give no shares, if so.
template <typename Counters>
std::optional<Error> obstacle(const std::optional<DeviceReading>& before,
                              const DeviceReading& after, Counters DeviceReading::*counters) {
  if (!(after.*counters)) return (after.*counters).error();
  if (!before) return Error{Cause::unavailable, "the device appeared during the interval"};
  if (!(*before.*counters)) {
    return Error{Cause::unavailable, "the counters became readable during the interval"};
  }
  if (before->unobserved_us != after.unobserved_us) {
    return Error{Cause::unavailable, "the idle device was left unobserved, so that it can suspend",
                 "add --exact to keep it awake"};
  }
  if (before->discontinuities_before != after.discontinuities_after) {
    return Error{Cause::unavailable, "the counters were reset or the VFs changed in the interval"};
  }
  return std::nullopt;
}

Share function_share(const std::vector<zes_engine_stats_t>& before,
                     const std::vector<zes_engine_stats_t>& after, std::uint32_t function) {
  if (function >= before.size()) return unknown_share("the VF appeared during the interval");
  if (function >= after.size()) return unknown_share("the VF was disabled during the interval");
  return engine_share(before[function], after[function]);
}

Share entitlement_use(const std::optional<DeviceReading>& before, const DeviceReading& after,
                      std::size_t function, std::size_t engine) {
  // Below this, the rounding of the two counters to microseconds passes 1%.
  constexpr std::uint64_t least_entitled_us = 100;
  if (!*after.entitlements) return fail(after.entitlements->error());
  if (!before->entitlements || !*before->entitlements ||
      function >= (**before->entitlements)[engine].size()) {
    return unknown_share("the entitlement became readable during the interval");
  }
  const auto& start = (**before->entitlements)[engine][function];
  const auto& end = (**after.entitlements)[engine][function];
  if (end.entitled_us < start.entitled_us + least_entitled_us) {
    return unknown_share("the function was entitled to next to no time in the interval");
  }
  return static_cast<double>(end.active_us - start.active_us) /
         static_cast<double>(end.entitled_us - start.entitled_us);
}

// Whatever spoils a share spoils the entitlement's use too.
void add_entitlements(DeviceSample& sample, const std::optional<DeviceReading>& before,
                      const DeviceReading& after) {
  if (!after.entitlements) return;
  for (std::size_t index = 0; index < sample.functions.size(); ++index) {
    auto& function = sample.functions[index];
    function.entitlement_use = function.busy;
    for (std::size_t engine = 0; engine < function.busy.size(); ++engine) {
      auto& use = function.entitlement_use[engine];
      if (use) use = entitlement_use(before, after, index, engine);
    }
  }
  for (std::size_t index = 0; index < sample.functions.size(); ++index) {
    sample.functions[index].mark = find_mark(sample, index);
  }
}

void add_profiles(DeviceSample& sample, const DeviceReading& after) {
  const auto none = fail(after.problem.value_or(Error{Cause::unavailable, "not asked for"}));
  for (std::size_t index = 0; index < sample.functions.size(); ++index) {
    sample.functions[index].profile =
        index < after.profiles.size() ? after.profiles[index] : Profile{none, none, none};
  }
}

void add_processes(DeviceSample& sample, const std::optional<DeviceReading>& before,
                   const DeviceReading& after) {
  std::span<const zes_shim_process_t> earlier;
  if (before && before->processes) earlier = *before->processes;
  sample.processes =
      after.processes.map([&](const auto& later) { return processes_between(earlier, later); });
  if (!after.totals && after.totals.error().cause != Cause::lost && sample.processes) {
    sample.partial = {sum_by_class(*sample.processes, after.identity.engines),
                      after.totals.error()};
  }
}

}  // namespace

DeviceSample sample_between(const std::optional<DeviceReading>& before,
                            const DeviceReading& after) {
  DeviceSample sample{.identity = after.identity,
                      .problem = after.problem,
                      .source = after.source,
                      .state = after.state,
                      .owners_problem = after.owners_problem};
  const std::size_t engines = after.identity.engines.size();

  const auto no_totals = obstacle(before, after, &DeviceReading::totals);
  for (std::size_t engine = 0; engine < engines; ++engine) {
    sample.busy.push_back(no_totals
                              ? fail(*no_totals)
                              : engine_share((*before->totals)[engine], (*after.totals)[engine]));
  }

  const auto no_functions = obstacle(before, after, &DeviceReading::by_function);
  for (const auto& identity : after.functions) {
    auto& function = sample.functions.emplace_back(FunctionSample{.identity = identity});
    auto& busy = function.busy;
    for (std::size_t engine = 0; engine < engines; ++engine) {
      if (before && was_stuck(*before, after, engine, identity.number)) {
        function.stuck_engines.push_back(engine);
        busy.emplace_back(fail(stuck_counter(identity.number, after.identity.engines[engine])));
        // Nothing is known of an engine that has no other function, as in a guest.
        if (after.functions.size() == 1) sample.busy[engine] = busy.back();
        continue;
      }
      busy.push_back(no_functions ? fail(*no_functions)
                                  : function_share((*before->by_function)[engine],
                                                   (*after.by_function)[engine], identity.number));
    }
  }
  add_entitlements(sample, before, after);
  add_profiles(sample, after);
  add_processes(sample, before, after);
  sample.sensors =
      sensors_between(before ? &before->sensors : nullptr, after.sensors, after.simulated);
  return sample;
}

Error explain_no_value(const Sample& sample) {
  if (sample.absence) return {Cause::unavailable, sample.absence->reason, sample.absence->remedy};
  std::string text = "no engine data";
  for (const auto& device : sample.devices) {
    const auto error = device.busy.empty() ? device.problem : device.busy.front().error();
    if (!error) continue;
    const auto address = device.identity.address.str();
    const bool names_device = error->reason.find(address) != std::string::npos;
    text += '\n' + (names_device ? error->reason : fmt::format("{}: {}", address, error->reason));
    if (!error->remedy.empty()) text += "\n  " + error->remedy;
  }
  return {Cause::unavailable, text};
}

Result<> Sampler::start(const std::optional<DeviceChoice>& choice) {
  if (auto chosen = choose(choice); !chosen) return chosen;
  // The first reading opens counters and looks up names, so the second begins the interval.
  read_all();
  return check_for_data(next());
}

Result<> Sampler::start_patiently(const std::optional<DeviceChoice>& choice) {
  if (!is_second_hand(sysman_.info().backend)) return start(choice);
  if (auto chosen = choose(choice); !chosen) {
    zes_shim_status_t status{.size = sizeof status};
    sysman_.explain(nullptr, ZES_SHIM_TOPIC_DEVICES, 0, &status);
    const bool may_come =
        status.result == ZE_RESULT_ERROR_NOT_AVAILABLE || status.result == ZE_RESULT_SUCCESS;
    if (!devices_.empty() || !may_come) return chosen;
    awaits_device_ = true;
    awaited_ = choice;
  }
  next();
  return {};
}

Result<Sample> Sampler::list(const std::optional<DeviceChoice>& choice) {
  return choose(choice).map([&] {
    const auto driver = sysman_.info();
    Sample cards{.backend = printable(driver.backend), .simulated = driver.simulated != 0};
    for (auto& [address, device] : devices_) {
      owners_.apply(cards.devices.emplace_back(device.reader.list()));
    }
    return cards;
  });
}

Result<> Sampler::choose(const std::optional<DeviceChoice>& choice) {
  discover();
  if (devices_.empty()) {
    auto error = sysman_.why(ZE_RESULT_ERROR_NOT_AVAILABLE, ZES_SHIM_TOPIC_DEVICES, nullptr);
    if (sysman_.is_simulated() || is_second_hand(sysman_.info().backend)) return fail(error);
    if (!error.remedy.empty()) error.remedy += '\n';
    error.remedy += "to see zes-top at work on a simulated GPU, add --demo";
    return fail(error);
  }
  if (choice) {
    const auto address = resolve_choice(sysman_, *choice);
    if (!address) return fail(address.error());
    std::erase_if(devices_, [&](const auto& device) { return device.first != *address; });
    chosen_ = *address;
  }
  return {};
}

Sample Sampler::next() {
  const auto now = std::chrono::steady_clock::now();
  const auto driver = sysman_.info();
  Sample sample{.time = std::chrono::system_clock::now(),
                .interval = std::chrono::round<std::chrono::microseconds>(
                    now - std::exchange(interval_start_, now)),
                .backend = printable(driver.backend),
                .simulated = driver.simulated != 0,
                .taken = now};

  if (awaits_device_) {
    if (const auto chosen = choose(awaited_); !chosen) {
      sample.absence = chosen.error();
      return sample;
    }
    awaits_device_ = false;
  }
  if (now >= discovery_due_) discover();
  auto readings = read_all();
  if (const auto fresh = owners_.refresh(); !fresh) sample.map_problem = fresh.error();
  auto reading = readings.begin();
  for (auto& [address, device] : devices_) {
    owners_.apply(sample.devices.emplace_back(
        device.track.advance(std::move(*reading++), is_second_hand(sample.backend))));
  }
  return sample;
}

bool Sampler::awaits_snapshot() const {
  return std::ranges::any_of(
      devices_, [](const auto& device) { return device.second.track.awaits_snapshot(); });
}

std::vector<const DeviceReading*> Sampler::readings() const {
  std::vector<const DeviceReading*> latest;
  for (const auto& [address, device] : devices_) {
    if (device.track.last()) latest.push_back(&*device.track.last());
  }
  return latest;
}

// Entitlement counters get only the descriptors that no card's activity needs.
std::vector<DeviceReading> Sampler::read_all() {
  std::vector<DeviceReading> readings;
  std::optional<Error> shortage;
  for (auto& [address, device] : devices_) {
    const auto& rows = readings.emplace_back(device.reader.read()).by_function;
    if (!rows && rows.error().cause == Cause::exhausted) shortage = rows.error();
  }
  auto reading = readings.begin();
  for (auto& [address, device] : devices_) device.reader.open_entitlements(*reading++, shortage);
  return readings;
}

// The driver looks at every PCI function, so with many VFs a new card may wait a few seconds.
void Sampler::discover() {
  constexpr std::size_t few_functions = 32;
  std::size_t functions = 0;
  for (const auto& [address, device] : devices_) {
    if (device.track.last()) functions += device.track.last()->functions.size();
  }
  if (functions > few_functions) discovery_due_ = std::chrono::steady_clock::now() + refresh_period;

  for (const auto& [handle, pci] : sysman_.devices()) {
    const auto address = to_pci_address(pci);
    if (chosen_ && address != *chosen_) continue;
    // Another card at a known address has a handle of its own.
    const auto known = devices_.find(address);
    if (known != devices_.end() && known->second.reader.handle() != handle) devices_.erase(known);
    devices_.try_emplace(address, Watched{{sysman_, handle, pci, extras_}});
  }
}

// Processes are worth waiting for, also when there is none yet.
Result<> Sampler::check_for_data(const Sample& sample) const {
  for (const auto& [address, device] : devices_) {
    if (device.track.last()->totals || device.track.last()->processes) return {};
  }
  return fail(explain_no_value(sample));
}

}  // namespace zes::top
