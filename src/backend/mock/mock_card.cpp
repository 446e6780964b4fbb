#include "backend/mock/mock_card.hpp"

#include <algorithm>
#include <cerrno>

#include <fmt/core.h>

namespace zes::mock {
namespace {

Error simulated_error(Fault fault, PciAddress address) {
  const auto subject = fmt::format("{} (simulated)", address.str());
  switch (fault) {
    case Fault::lost: return {Cause::lost, subject + ": the device is unbound or removed"};
    case Fault::denied:
      return {Cause::permission, subject + ": no permission to read engine counters",
              "clear the mock's 'denied' fault"};
    case Fault::no_vf_counters:
      return {Cause::unsupported, subject + ": the kernel has no per-VF counters"};
    case Fault::out_of_descriptors: return error_from_errno(EMFILE, subject);
    case Fault::asleep: return {Cause::unavailable, subject + ": the card is asleep"};
    case Fault::unobserved:
      return {Cause::unavailable, subject + ": the card is left alone so that it can sleep"};
    default: return {Cause::unsupported, subject + ": the kernel has no engine counters"};
  }
}

}  // namespace

MockCard::MockCard(DeviceSpec spec, std::size_t index, std::shared_ptr<const MockClock> clock)
    : spec_{std::move(spec)},
      index_{index},
      clock_{std::move(clock)},
      sensors_{make_sensors(spec_, [this](auto tile) { return usage(tile); })},
      pending_{spec_.events},
      conflicts_{spec_},
      workload_{spec_.engines.size(), spec_.vfs},
      observed_{workload_},
      firmware_{spec_.engines.size()},
      entitlements_{spec_},
      clients_{spec_},
      bound_vfs_{spec_.vfs} {
  // Idle turns go round from the start, which decides whose turn a later job finds.
  const auto keeps_idle_turn = [](const auto& entry) { return entry.second.keep_idle_turn; };
  if (!spec_.jobs.empty() || std::ranges::any_of(spec_.functions, keeps_idle_turn)) {
    start_runner({});
  }
}

std::uint64_t MockCard::changes() const {
  const auto due = std::ranges::upper_bound(spec_.events, clock_->elapsed(), {}, &Event::at);
  return clock_->changes() + requests_ + (due - spec_.events.begin());
}

Result<> MockCard::check_present() {
  const auto locked = catch_up();
  return fail_if_any({Fault::lost});
}

Result<std::vector<EngineId>> MockCard::engines() {
  return check_present().map([&] { return spec_.engines; });
}

Result<std::uint32_t> MockCard::check_binding() {
  const auto locked = catch_up();
  if (auto present = fail_if_any({Fault::lost}); !present) return fail(present.error());
  if (std::exchange(bound_vfs_, workload_.vfs()) != workload_.vfs()) ++epoch_;
  return bound_vfs_;
}

Result<> MockCard::check_vf_counters() {
  const auto locked = catch_up();
  if (bound_vfs_ == 0) return {};
  return fail_if_any({Fault::no_counters, Fault::no_vf_counters});
}

Result<> MockCard::read(RawCounters& out) {
  const auto locked = catch_up();
  return begin_reading(out, locked.now).map([&] {
    count_jobs();
    firmware_.update(observed_, locked.now);
    firmware_.read(out.functions, out.ticks);
  });
}

Result<> MockCard::read_entitled(RawCounters& out) {
  const auto locked = catch_up();
  return begin_reading(out, locked.now).map([&] {
    const auto observed = locked.now - unobserved(locked.now);
    out.ticks.clear();
    for (std::size_t engine = 0; engine < spec_.engines.size(); ++engine) {
      for (std::uint32_t function = 0; function < out.functions; ++function) {
        out.ticks.push_back(Firmware::to_ticks(entitlements_.entitled_ns(function, observed)));
      }
    }
  });
}

Result<std::vector<RawClient>> MockCard::clients() {
  const auto locked = catch_up();
  last_read_at_ = locked.now;
  return fail_if_any({Fault::lost}).map([&] {
    count_jobs();
    return clients_.list(workload_, locked.now);
  });
}

PowerState MockCard::power_state() {
  const auto locked = catch_up();
  if (has(Fault::asleep)) return PowerState::asleep;
  return has(Fault::unobserved) ? PowerState::unobserved : PowerState::observed;
}

Result<FunctionInfo> MockCard::function_info(std::uint32_t function) {
  return find_function(function).map([&](const FunctionSpec* found) {
    return FunctionInfo{function_address(spec_.info.address, function),
                        found ? found->vram_quota_bytes : std::nullopt};
  });
}

Result<std::optional<Owner>> MockCard::owner(std::uint32_t function) {
  return find_function(function).map(
      [](const FunctionSpec* found) { return found ? found->owner : std::nullopt; });
}

Result<MemoryUse> MockCard::memory_use(std::uint32_t function) {
  const auto found = find_function(function);
  if (!found) return fail(found.error());
  if (!*found || !(*found)->vram_used_bytes) return missing_key("vram_used_mib", function);
  return MemoryUse{.on_device = !spec_.info.integrated, .used_bytes = *(*found)->vram_used_bytes};
}

Schedule MockCard::schedule(std::uint32_t function) {
  const auto found = find_function(function);
  if (!found) return {fail(found.error()), fail(found.error())};
  Schedule schedule{
      missing_key("quantum_ms", function), missing_key("priority", function), {}, false};
  if (const auto* given = *found) {
    if (given->quantum_ms) schedule.quantum_ms = *given->quantum_ms;
    if (given->priority) schedule.priority = *given->priority;
    schedule.preempt_timeout_us = given->preempt_timeout_us;
    schedule.keeps_idle_turn = given->keep_idle_turn;
  }
  const auto locked = catch_up();
  if (const auto changed = new_slices_.find(function); changed != new_slices_.end()) {
    schedule.quantum_ms = changed->second.quantum_ms;
    schedule.keeps_idle_turn = changed->second.keep_idle_turn;
  }
  return schedule;
}

Result<> MockCard::request(const Change& change) {
  const auto locked = catch_up();
  if (auto checked = check_conflicts(change); !checked) return checked;
  play({locked.now, change});
  ++requests_;
  return {};
}

Result<Handle> MockCard::create_stream(const StreamSpec& stream) {
  const auto locked = catch_up();
  start_runner(locked.now);
  if (stream.function <= workload_.vfs()) return program_jobs_->create_stream(stream);
  return fail(Cause::invalid,
              fmt::format("{} has no function {}: it has {} VFs enabled", spec_.info.address.str(),
                          stream.function, workload_.vfs()));
}

Result<Handle> MockCard::submit(Handle stream, Submission submission) {
  if (auto checked = check_job(submission.job, spec_.engines); !checked)
    return fail(checked.error());
  const auto locked = catch_up();
  const auto engine_class = submission.job.engine_class;
  if (has_load(engine_class)) return loads_and_jobs_error(engine_class);
  start_runner(locked.now);
  return program_jobs_->submit(stream, std::move(submission));
}

Duration MockCard::next_event() {
  const auto locked = catch_up();
  return std::min(runner_ ? runner_->next_event() : never,
                  pending_.empty() ? never : pending_.front().at);
}

Stamp MockCard::stamp_now() {
  const auto locked = catch_up();
  return stamp(locked.now);
}

bool MockCard::program_can_progress(std::uint64_t& ends) {
  const auto locked = catch_up();
  return (runner_ && runner_->program_can_progress(ends)) || !pending_.empty();
}

MockCard::LockedNow MockCard::catch_up() {
  // The clock is read under the lock, so that the card never sees time go back.
  LockedNow locked{std::unique_lock{mutex_}, clock_->elapsed()};
  for (; !pending_.empty() && pending_.front().at <= locked.now; pending_ = pending_.subspan(1)) {
    play(pending_.front());
  }
  run_jobs(locked.now);
  return locked;
}

// Null if the scenario says nothing of it.
Result<const FunctionSpec*> MockCard::find_function(std::uint32_t function) {
  return check_present().map([&]() -> const FunctionSpec* {
    const auto found = spec_.functions.find(function);
    return found == spec_.functions.end() ? nullptr : &found->second;
  });
}

Result<Usage> MockCard::usage(std::optional<std::uint32_t> tile) {
  const auto locked = catch_up();
  last_read_at_ = locked.now;
  return fail_if_any({Fault::lost, Fault::asleep, Fault::unobserved}).map([&] {
    count_jobs();
    double engines = 0;
    double percent = 0;
    long double busy_ns = 0;
    for (std::size_t engine = 0; engine < spec_.engines.size(); ++engine) {
      if (tile && spec_.engines[engine].tile != *tile) continue;
      ++engines;
      if (const auto* turns = turns_of(engine)) percent += 100 * turns->load();
      for (std::uint32_t function = 0; function < max_functions; ++function) {
        percent += workload_.percent(engine, function, locked.now);
        busy_ns += workload_.busy_ns(engine, function, locked.now);
      }
    }
    return Usage{percent / engines / 100, busy_ns / engines, locked.now, has(Fault::wedged)};
  });
}

Result<> MockCard::fail_if_any(std::initializer_list<Fault> faults) const {
  for (const auto fault : faults) {
    if (has(fault)) return fail(simulated_error(fault, spec_.info.address));
  }
  return {};
}

Result<> MockCard::check_conflicts(const Change& change) const {
  if (const auto* set = std::get_if<SetLoad>(&change); set && set->load.percent > 0) {
    const auto engine_class = spec_.engines[set->engine].engine_class;
    if (runner_ && runner_->uses(engine_class)) return loads_and_jobs_error(engine_class);
  }
  auto trial = conflicts_;
  const std::array<Event, 1> at_once{{{{}, change}}};
  if (const auto conflict = trial.add_until_conflict(at_once, spec_.engines)) {
    return fail(Cause::invalid, conflict->cause);
  }
  if (const auto conflict = trial.add_until_conflict(pending_, spec_.engines)) {
    const std::chrono::duration<double> at = pending_[conflict->event].at;
    return fail(Cause::invalid,
                fmt::format("{} s into the scenario, {}", at.count(), conflict->cause));
  }
  return {};
}

// Fills all but the ticks.
Result<> MockCard::begin_reading(RawCounters& out, Duration now) const {
  auto readable =
      fail_if_any({Fault::lost, Fault::no_counters, Fault::denied, Fault::out_of_descriptors});
  if (!readable) return readable;
  out.taken = clock_->to_time(now);
  out.epoch = epoch_;
  out.functions = has(Fault::no_vf_counters) ? 1 : bound_vfs_ + 1;
  out.ticks_per_second.assign(spec_.engines.size(), Firmware::ticks_per_second);
  out.unobserved = unobserved(now);
  return {};
}

Duration MockCard::unobserved(Duration now) const {
  const bool grows = has(Fault::unobserved) && !has(Fault::asleep);
  return earlier_unobserved_ + (grows ? now - faults_changed_ : Duration{});
}

Stamp MockCard::stamp(Duration at) const {
  return {at, to_us(clock_->to_time(at - unobserved(at)))};
}

// Whether an engine of the class has a percent load, now or later in the scenario.
bool MockCard::has_load(EngineClass engine_class) {
  auto& known = has_load_.at(static_cast<std::size_t>(engine_class));
  if (known) return *known;
  bool found = spec_.any_sets_load(pending_, engine_class);
  for (std::size_t engine = 0; engine < spec_.engines.size(); ++engine) {
    found |= spec_.engines[engine].engine_class == engine_class && conflicts_.has_load(engine);
  }
  return known.emplace(found);
}

// Most cards never have a job, so the runner is made when it is first needed.
void MockCard::start_runner(Duration now) {
  if (runner_) return;
  runner_ =
      std::make_unique<Runner>(spec_, index_, mailbox_, [this](Duration at) { return stamp(at); });
  program_jobs_ = std::make_unique<ProgramJobs>(*runner_, mailbox_, index_);
  runner_->run_until(now);
  update_runner();
}

// Under the fault `lumps`, counters show the jobs' time as of the latest lump. The runner keeps no
// history, so it stops there for the counters to be updated.
void MockCard::run_jobs(Duration until) {
  if (!runner_) return;
  if (has(Fault::lumps)) {
    if (const auto lump = firmware_.latest_update(until); lump > runner_->now()) {
      runner_->run_until(lump);
      count_jobs();
      firmware_.update(observed_, lump);
    }
  }
  runner_->run_until(until);
}

// Adds the jobs' time to the workloads. Call it before they are read or changed.
void MockCard::count_jobs() {
  for (std::size_t engine = 0; engine < spec_.engines.size(); ++engine) {
    const auto* turns = turns_of(engine);
    if (!turns) return;
    for (std::uint32_t function = 0; function <= workload_.vfs(); ++function) {
      workload_.count_jobs(engine, function, turns->served(function));
      observed_.count_jobs(engine, function, turns->served(function));
    }
  }
}

void MockCard::update_runner() {
  if (runner_) runner_->set_state(workload_.vfs(), has(Fault::lost), has(Fault::asleep));
}

void MockCard::play(const Event& event) {
  run_jobs(event.at);
  count_jobs();
  has_load_ = {};
  firmware_.update(observed_, event.at);
  conflicts_.add(event.change);
  std::visit([&, this](const auto& change) { this->apply(change, event.at); }, event.change);
}

void MockCard::apply(const SetLoad& change, Duration at) {
  workload_.set_load(change, at);
  observed_.set_load(change, at);
}

void MockCard::apply(const SetVfCount& change, Duration at) {
  if (change.vfs != workload_.vfs()) ++epoch_;
  workload_.set_vfs(change.vfs, at);
  observed_.set_vfs(change.vfs, at);
  entitlements_.set_vfs(change.vfs, at - unobserved(at));
  update_runner();
}

void MockCard::apply(const SetTimeSlice& change, Duration at) {
  const auto quantum = turn_length(change.quantum_ms);
  new_slices_[change.function] = change;
  entitlements_.set_quantum(change.function, quantum, at - unobserved(at));
  start_runner(at);
  runner_->set_time_slice(change.function, quantum, change.keep_idle_turn);
}

void MockCard::apply(const InjectFault& change, Duration at) {
  firmware_.inject(change, at);
  if (change.fault == Fault::reset && runner_) runner_->end_running_jobs();
  set_fault(change.fault, is_lasting(change.fault), at);
}

void MockCard::apply(const ClearFault& change, Duration at) {
  firmware_.clear(change.fault);
  set_fault(change.fault, false, at);
}

void MockCard::apply(const StartProcess& change, Duration at) {
  clients_.start(change.process, workload_, at);
}

// A fault that only distorts the counters' values starts no epoch: a kernel does not report those.
void MockCard::set_fault(Fault fault, bool in_force, Duration at) {
  const bool new_counters = fault == Fault::lost || fault == Fault::no_vf_counters;
  if (new_counters && has(fault) != in_force) ++epoch_;
  earlier_unobserved_ = unobserved(at);
  faults_changed_ = at;
  faults_[static_cast<std::size_t>(fault)] = in_force;
  workload_.set_paused(has(Fault::asleep), at);
  observed_.set_paused(has(Fault::asleep) || has(Fault::unobserved), at);
  update_runner();
}

}  // namespace zes::mock
