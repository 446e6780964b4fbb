#include "zes-top/model/sampler.hpp"

#include <algorithm>
#include <utility>

#include "support/stuck_counter.hpp"
#include "zes-top/model/marks.hpp"
#include "zes-top/model/sensors.hpp"

namespace zes::top {
namespace {

tl::unexpected<Error> unknown(const char* reason, const char* remedy = "") {
  return fail(Cause::unavailable, reason, remedy);
}

// Why the totals of two snapshots give no shares, if so.
Result<> check_comparable(const CardState* before, const CardState& after, bool by_function) {
  if (auto readable = check_readable(after, by_function); !readable) return readable;
  if (before == nullptr) return unknown("the device appeared during the interval");
  if (!check_readable(*before, by_function)) {
    return unknown("the counters became readable during the interval");
  }
  if (before->unobserved_us != after.unobserved_us) {
    return unknown("the idle device was left unobserved, so that it can suspend",
                   "add --exact to keep it awake");
  }
  if (before->discontinuities != after.discontinuities) {
    return unknown("the counters were reset or the VFs changed in the interval");
  }
  return {};
}

// Nothing if the totals lack that function.
std::optional<BusyTime> function_time(const CardState* card, std::size_t engine,
                                      std::size_t function) {
  if (card == nullptr || !card->totals || !card->totals->function_busy_us) return std::nullopt;
  const auto& totals = *card->totals;
  const auto& busy_us = (*totals.function_busy_us)[engine];
  if (function >= busy_us.size()) return std::nullopt;
  const auto stuck_us = totals.stuck_us.empty() ? 0 : totals.stuck_us[engine][function];
  return BusyTime{busy_us[function], totals.timestamp_us - stuck_us};
}

Share use_between(const Totals& before, const Totals& after, std::size_t engine,
                  std::size_t function) {
  // Below this, the rounding of the two counters to microseconds passes 1%.
  constexpr std::uint64_t least_entitled_us = 100;
  if (!after.entitled_us) return fail(after.entitled_us.error());
  if (!before.entitled_us) return unknown("the entitlement became readable during the interval");
  const auto start_us = (*before.entitled_us)[engine][function];
  const auto end_us = (*after.entitled_us)[engine][function];
  if (end_us < start_us + least_entitled_us) {
    return unknown("the function was entitled to next to no time in the interval");
  }
  const auto busy_us =
      (*after.function_busy_us)[engine][function] - (*before.function_busy_us)[engine][function];
  return static_cast<double>(busy_us) / static_cast<double>(end_us - start_us);
}

void add_functions(DeviceSample& sample, const CardState& card) {
  if (!card.functions) {
    const auto none = fail(sample.problem.value());
    sample.functions = {
        {.identity = {.address = card.info.address}, .profile = {none, none, none}}};
    return;
  }
  sample.functions.reserve(card.functions->size());
  for (std::uint32_t number = 0; const auto& function : *card.functions) {
    const auto& owner = function.owner;
    sample.functions.push_back(
        {.identity = {number++, function.address, owner.value_or(std::nullopt)},
         .profile = {function.schedule.quantum_ms, function.schedule.priority,
                     function.vram_quota_bytes, function.schedule.preempt_timeout_us,
                     function.schedule.keeps_idle_turn}});
    if (!owner && !sample.owners_problem) sample.owners_problem = owner.error();
  }
}

// A reader that has no use for entitlements has none for waits and marks either.
bool tells_of_contention(const DeviceSample& sample, const CardState& card) {
  return sample.functions.size() > 1 && (!card.totals || was_asked_for(card.totals->entitled_us));
}

void add_function_shares(FunctionSample& function, const DeviceSample& sample,
                         const CardState* before, const CardState& after,
                         const Result<>& comparable) {
  const auto& engines = sample.identity.engines;
  const auto number = function.identity.number;
  const bool has_use = tells_of_contention(sample, after);
  function.busy.reserve(engines.size());
  function.entitlement_use.reserve(has_use ? engines.size() : 0);
  function.waits.reserve(has_use ? engines.size() : 0);
  for (std::size_t engine = 0; engine < engines.size(); ++engine) {
    const auto from = function_time(before, engine, number);
    const auto to = function_time(&after, engine, number);
    if (from && to && from->timestamp_us == to->timestamp_us &&
        before->totals->timestamp_us < after.totals->timestamp_us) {
      function.stuck_engines.push_back(engine);
      function.busy.emplace_back(fail(stuck_counter(number, engines[engine])));
    } else if (!comparable) {
      function.busy.emplace_back(fail(comparable.error()));
    } else {
      function.busy.push_back(from && to ? share_between(*from, *to)
                                         : unknown("the VF appeared during the interval"));
    }
    if (!has_use) continue;
    const auto& busy = function.busy.back();
    function.entitlement_use.push_back(
        busy ? use_between(*before->totals, *after.totals, engine, number) : busy);
  }
}

void add_engine_shares(DeviceSample& sample, const CardState* before, const CardState& after) {
  const auto card_comparable = check_comparable(before, after, false);
  const auto functions_comparable = check_comparable(before, after, true);
  const bool has_vfs = sample.functions.size() > 1;
  sample.busy.reserve(sample.identity.engines.size());
  for (std::size_t engine = 0; engine < sample.identity.engines.size(); ++engine) {
    sample.busy.push_back(card_comparable.and_then([&] {
      return share_between({before->totals->busy_us[engine], before->totals->timestamp_us},
                           {after.totals->busy_us[engine], after.totals->timestamp_us});
    }));
  }
  for (auto& function : sample.functions) {
    add_function_shares(function, sample, before, after, functions_comparable);
    if (has_vfs) continue;
    // As in a guest, where it is the only function.
    for (const auto engine : function.stuck_engines) sample.busy[engine] = function.busy[engine];
  }
  if (!has_vfs) return;
  if (card_comparable) {
    sample.measured_ms =
        elapsed_between(before->totals->timestamp_us, after.totals->timestamp_us).value_or(0) / 1e3;
  }
  if (!tells_of_contention(sample, after)) return;
  add_waits(sample);
  for (std::size_t index = 0; index < sample.functions.size(); ++index) {
    sample.functions[index].mark = find_mark(sample, index);
  }
}

ProcessSample process_between(const CardState* before, const ProcessState& after) {
  // A pid that was first seen anew is another process, or one that had let go of the GPU.
  const ProcessState* same = nullptr;
  if (before != nullptr && before->processes) {
    const auto found =
        std::ranges::lower_bound(*before->processes, after.pid, {}, &ProcessState::pid);
    if (found != before->processes->end() && found->pid == after.pid &&
        found->since_us == after.since_us) {
      same = &*found;
    }
  }
  ProcessSample sample{after.pid,      after.name,  after.memory_bytes,  {},
                       after.function, after.owner, after.resident_bytes};
  sample.busy.reserve(engine_classes.size());
  for (const auto engine_class : engine_classes) {
    const auto index = static_cast<std::size_t>(engine_class);
    if (!after.busy_us[index]) continue;
    sample.busy.emplace_back(engine_class,
                             same != nullptr && same->busy_us[index]
                                 ? share_between({*same->busy_us[index], same->timestamp_us},
                                                 {*after.busy_us[index], after.timestamp_us})
                                 : unknown("the process appeared during the interval"));
  }
  return sample;
}

// The sum of the shares that are known. With no process, it is 0 for each class of the card.
ClassShares sum_of_processes(const DeviceSample& sample) {
  const auto& engines = sample.identity.engines;
  if (sample.processes->empty()) return by_class(engines, std::vector<Share>(engines.size(), 0.0));
  ClassShares sums;
  for (const auto& process : *sample.processes) add_known(sums, process.busy);
  return sums;
}

void add_processes(DeviceSample& sample, const CardState* before, const CardState& after) {
  if (!after.processes) {
    sample.processes = fail(after.processes.error());
    return;
  }
  sample.processes->reserve(after.processes->size());
  for (const auto& process : *after.processes) {
    sample.processes->push_back(process_between(before, process));
  }
  if (!after.totals && after.totals.error().cause != Cause::lost) {
    sample.partial = {sum_of_processes(sample), after.totals.error()};
  }
}

// When the card was read, as far as anything tells.
std::optional<std::uint64_t> moment_of(const CardState& card) {
  if (card.totals && !card.totals->busy_us.empty())
    return card.totals->timestamp_us + card.unobserved_us;
  if (card.processes && !card.processes->empty()) return card.processes->front().timestamp_us;
  return std::nullopt;
}

DeviceSample outline_between(const CardState* before, const CardState& after, bool simulated,
                             std::chrono::milliseconds max_wait) {
  const auto& info = after.info;
  DeviceSample sample{
      .identity = {info.address, info.name, info.driver,
                   after.engines.value_or(std::vector<EngineId>{}), info.link, info.integrated},
      .sensors =
          sensors_between(before != nullptr ? &before->sensors : nullptr, after.sensors, simulated),
      .source = after.source,
      .state = static_cast<DeviceState>(after.power),
      .max_wait = max_wait,
      .left_unobserved = before != nullptr && before->unobserved_us != after.unobserved_us};
  if (!after.functions) sample.problem = after.functions.error();
  if (sample.problem && sample.problem->cause == Cause::lost) sample.state = DeviceState::lost;
  if (!after.engines) sample.problem = after.engines.error();
  add_functions(sample, after);
  return sample;
}

void add_shares(DeviceSample& sample, const CardState* before, const CardState& after) {
  add_engine_shares(sample, before, after);
  add_processes(sample, before, after);
  if (!sample.awaits_snapshot) return;
  const auto explain = [](std::vector<Share>& shares) {
    for (auto& share : shares) {
      if (share || share.error().cause == Cause::unavailable)
        share = unknown("waiting for the next snapshot");
    }
  };
  explain(sample.busy);
  for (auto& function : sample.functions) explain(function.busy);
}

}  // namespace

bool can_follow(const CardState& before, const CardState& after) {
  const auto never_falls = [](const auto& from, const auto& to) {
    const auto [left, right] = std::ranges::mismatch(from, to, std::less_equal{});
    return left == from.end() || right == to.end();
  };
  if (before.generation != after.generation) return false;
  if (!before.totals || !after.totals) return true;
  const auto &from = before.totals->function_busy_us, &to = after.totals->function_busy_us;
  return *before.engines == *after.engines &&
         never_falls(before.totals->busy_us, after.totals->busy_us) &&
         (!from || !to || std::ranges::equal(*from, *to, never_falls));
}

DeviceSample sample_between(const CardState* before, const CardState& after, bool simulated,
                            std::chrono::milliseconds max_wait) {
  auto sample = outline_between(before, after, simulated, max_wait);
  add_shares(sample, before, after);
  return sample;
}

Sample with_shares(Sample sample) {
  for (auto card = sample.snapshot->cards.begin(); auto& device : sample.devices) {
    add_shares(device, std::exchange(device.start, nullptr).get(), *card++);
  }
  return sample;
}

Sample Sampler::add(Snapshot next) {
  const auto snapshot = std::make_shared<const Snapshot>(std::move(next));
  Sample sample{.time = snapshot->time,
                .backend = snapshot->backend,
                .simulated = snapshot->simulated,
                .absence = snapshot->absence,
                .snapshot = snapshot};
  auto earlier = std::exchange(tracks_, {});
  if (latest_ && latest_->stream == snapshot->stream && latest_->elapsed < snapshot->elapsed) {
    sample.interval = snapshot->elapsed - latest_->elapsed;
  } else {
    earlier.clear();
  }
  latest_ = snapshot;

  sample.devices.reserve(snapshot->cards.size());
  for (const auto& card : snapshot->cards) {
    auto& track = tracks_[card.info.address] = std::move(earlier[card.info.address]);
    if (!track.last || !can_follow(*track.last, card)) track = {.series = ++series_count_};
    sample.devices.push_back(advance(track, {snapshot, &card}, *snapshot));
  }
  if (outlines_only_) return sample;
  return with_shares(std::move(sample));
}

// Second-hand totals move only with each of their publisher's samples. In between, the last shares
// are given again.
DeviceSample Sampler::advance(Track& track, std::shared_ptr<const CardState> card,
                              const Snapshot& snapshot) const {
  const auto is_like = [&](const auto& other) {
    return other && other->totals.has_value() == card->totals.has_value();
  };
  const bool repeats = snapshot.second_hand && is_like(track.last) && moment_of(*card) &&
                       moment_of(*card) == moment_of(*track.last);
  const auto& before = repeats && is_like(track.start) ? track.start : track.last;
  auto sample = outline_between(before.get(), *card, snapshot.simulated, max_wait_);
  sample.start = before;
  sample.series = track.series;
  sample.awaits_snapshot = repeats && !is_like(track.start);
  if (snapshot.second_hand && !repeats) track.start = std::move(track.last);
  track.last = std::move(card);
  return sample;
}

}  // namespace zes::top
