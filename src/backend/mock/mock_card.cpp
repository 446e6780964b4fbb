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

MockCard::MockCard(DeviceSpec spec, std::shared_ptr<const MockClock> clock)
    : spec_{std::move(spec)},
      clock_{std::move(clock)},
      sensors_{spec_, [this](auto tile) { return usage(tile); }},
      pending_{spec_.events},
      bookings_{spec_},
      workload_{spec_.engines.size(), spec_.vfs},
      observed_{workload_},
      firmware_{spec_.engines.size()},
      scheduler_{spec_},
      clients_{spec_},
      bound_vfs_{spec_.vfs} {}

std::uint64_t MockCard::changes() const {
  const auto due = std::ranges::upper_bound(spec_.events, clock_->elapsed(), {}, &Event::at);
  return clock_->changes() + requests_ + (due - spec_.events.begin());
}

Result<> MockCard::check_present() {
  const auto moment = catch_up();
  return refuse_for({Fault::lost});
}

Result<std::vector<EngineId>> MockCard::engines() {
  return check_present().map([&] { return spec_.engines; });
}

Result<std::uint32_t> MockCard::check_binding() {
  const auto moment = catch_up();
  if (auto present = refuse_for({Fault::lost}); !present) return fail(present.error());
  if (std::exchange(bound_vfs_, workload_.vfs()) != workload_.vfs()) ++epoch_;
  return bound_vfs_;
}

Result<> MockCard::check_vf_counters() {
  const auto moment = catch_up();
  if (bound_vfs_ == 0) return {};
  return refuse_for({Fault::no_counters, Fault::no_vf_counters});
}

Result<> MockCard::read(RawCounters& out) {
  const auto moment = catch_up();
  return begin_reading(out, moment.now).map([&] {
    firmware_.update(observed_, moment.now);
    firmware_.read(out.functions, out.ticks);
  });
}

Result<> MockCard::read_entitled(RawCounters& out) {
  const auto moment = catch_up();
  return begin_reading(out, moment.now).map([&] {
    const auto observed = moment.now - unobserved(moment.now);
    out.ticks.clear();
    for (std::size_t engine = 0; engine < spec_.engines.size(); ++engine) {
      for (std::uint32_t function = 0; function < out.functions; ++function) {
        out.ticks.push_back(Firmware::to_ticks(scheduler_.entitled_ns(function, observed)));
      }
    }
  });
}

Result<std::vector<RawClient>> MockCard::clients() {
  const auto moment = catch_up();
  return refuse_for({Fault::lost}).map([&] { return clients_.list(workload_, moment.now); });
}

PowerState MockCard::power_state() {
  const auto moment = catch_up();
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
  if (!*found || !(*found)->vram_used_bytes) return left_out("vram_used_mib", function);
  return MemoryUse{.on_device = !spec_.info.integrated, .used_bytes = *(*found)->vram_used_bytes};
}

Schedule MockCard::schedule(std::uint32_t function) {
  const auto found = find_function(function);
  if (!found) return {fail(found.error()), fail(found.error())};
  Schedule schedule{left_out("quantum_ms", function), left_out("priority", function)};
  if (const auto* given = *found) {
    if (given->quantum_ms) schedule.quantum_ms = *given->quantum_ms;
    if (given->priority) schedule.priority = *given->priority;
  }
  return schedule;
}

Result<> MockCard::request(const Change& change) {
  const auto moment = catch_up();
  if (auto room = check_room_for(change); !room) return room;
  play({moment.now, change});
  ++requests_;
  return {};
}

MockCard::Moment MockCard::catch_up() {
  // The clock is read under the lock, so that the card never sees time go back.
  Moment moment{std::unique_lock{mutex_}, clock_->elapsed()};
  for (; !pending_.empty() && pending_.front().at <= moment.now; pending_ = pending_.subspan(1)) {
    play(pending_.front());
  }
  return moment;
}

// Null if the scenario says nothing of it.
Result<const FunctionSpec*> MockCard::find_function(std::uint32_t function) {
  return check_present().map([&]() -> const FunctionSpec* {
    const auto found = spec_.functions.find(function);
    return found == spec_.functions.end() ? nullptr : &found->second;
  });
}

Result<Usage> MockCard::usage(std::optional<std::uint32_t> tile) {
  const auto moment = catch_up();
  return refuse_for({Fault::lost, Fault::asleep, Fault::unobserved}).map([&] {
    double engines = 0;
    double percent = 0;
    long double busy_ns = 0;
    for (std::size_t engine = 0; engine < spec_.engines.size(); ++engine) {
      if (tile && spec_.engines[engine].tile != *tile) continue;
      ++engines;
      for (std::uint32_t function = 0; function < max_functions; ++function) {
        percent += workload_.percent(engine, function, moment.now);
        busy_ns += workload_.busy_ns(engine, function, moment.now);
      }
    }
    return Usage{percent / engines / 100, busy_ns / engines, moment.now};
  });
}

Result<> MockCard::refuse_for(std::initializer_list<Fault> faults) const {
  for (const auto fault : faults) {
    if (has(fault)) return fail(simulated_error(fault, spec_.info.address));
  }
  return {};
}

Result<> MockCard::check_room_for(const Change& change) const {
  auto trial = bookings_;
  const std::array<Event, 1> at_once{{{{}, change}}};
  if (const auto conflict = trial.book_all(at_once, spec_.engines)) {
    return fail(Cause::invalid, conflict->cause);
  }
  if (const auto conflict = trial.book_all(pending_, spec_.engines)) {
    const std::chrono::duration<double> at = pending_[conflict->event].at;
    return fail(Cause::invalid,
                fmt::format("{} s into the scenario, {}", at.count(), conflict->cause));
  }
  return {};
}

// Fills all but the ticks.
Result<> MockCard::begin_reading(RawCounters& out, Duration now) const {
  auto readable =
      refuse_for({Fault::lost, Fault::no_counters, Fault::denied, Fault::out_of_descriptors});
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

void MockCard::play(const Event& event) {
  firmware_.update(observed_, event.at);
  bookings_.book(event.change);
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
  scheduler_.set_vfs(change.vfs, at - unobserved(at));
}

void MockCard::apply(const InjectFault& change, Duration at) {
  firmware_.inject(change, at);
  set_fault(change.fault, lasts(change.fault), at);
}

void MockCard::apply(const ClearFault& change, Duration at) {
  firmware_.clear(change.fault);
  set_fault(change.fault, false, at);
}

void MockCard::apply(const StartProcess& change, Duration at) {
  clients_.start(change.process, workload_, at);
}

// Faults in the values leave the epoch alone: a kernel gives no notice of those either.
void MockCard::set_fault(Fault fault, bool in_force, Duration at) {
  const bool new_counters = fault == Fault::lost || fault == Fault::no_vf_counters;
  if (new_counters && has(fault) != in_force) ++epoch_;
  earlier_unobserved_ = unobserved(at);
  faults_changed_ = at;
  faults_[static_cast<std::size_t>(fault)] = in_force;
  workload_.set_paused(has(Fault::asleep), at);
  observed_.set_paused(has(Fault::asleep) || has(Fault::unobserved), at);
}

}  // namespace zes::mock
