#include "backend/stream/stream_card.hpp"

#include <algorithm>
#include <tuple>
#include <type_traits>

#include <fmt/core.h>

namespace zes::stream {
namespace {

auto model_of(const CardInfo& info) {
  return std::tie(info.address, info.vendor_id, info.device_id, info.driver, info.tiles);
}

bool same_part(const ClockFacts& one, const ClockFacts& other) { return one.media == other.media; }
bool same_part(const MemoryFacts& one, const MemoryFacts& other) {
  return one.on_device == other.on_device;
}
bool same_part(auto one, auto other) { return one == other; }

RawClient client_of(const ProcessState& process, const CardState& card, std::uint64_t run) {
  // A pid's times can be compared only while its `since_us` and the stream stay the same.
  const auto life = process.since_us * 31 + run;
  RawClient client{.id = life << 32 | process.pid,
                   .pid = process.pid,
                   .name = process.name,
                   .memory_bytes = process.memory_bytes,
                   .function = process.function,
                   .owner = process.owner.value_or(Owner{}),
                   .resident_bytes = process.resident_bytes};
  for (const auto engine_class : engine_classes) {
    const auto index = static_cast<std::size_t>(engine_class);
    const auto engines = engines_behind(process, engine_class, card);
    if (const auto busy_us = process.busy_us.at(index)) {
      client.classes.at(index) = {.busy = *busy_us * 1000 * engines, .capacity = engines};
    }
  }
  return client;
}

Error no_such_function(std::uint32_t function) {
  return {Cause::unavailable, fmt::format("the snapshot does not describe VF {}", function)};
}

}  // namespace

StreamCard::StreamCard(std::shared_ptr<SharedFeed> feed, std::shared_ptr<const CardState> state,
                       std::string source)
    : feed_{std::move(feed)}, info_{state->info}, source_{std::move(source)} {
  functions_.set(std::make_shared<std::vector<FunctionState>>(1));
  keep(std::move(state));
  for_each_kind([this](const auto& kind) {
    sensors_[kind] = [this, &kind] { return this->find_sensors(kind); };
  });
}

bool StreamCard::matches(const CardState& state) const {
  if (model_of(state.info) != model_of(info_)) return false;
  const auto engines = engines_.get();
  return !engines || !state.engines || state.engines->empty() || *engines == *state.engines;
}

void StreamCard::keep(std::shared_ptr<const CardState> state) {
  state_ = std::move(state);
  posted_ = false;
  if (state_->functions) functions_.set({state_, &*state_->functions});
  if (!engines_.get() && state_->engines && !state_->engines->empty()) {
    engines_.set(std::make_shared<std::vector<EngineId>>(*state_->engines));
  }
}

Result<std::vector<EngineId>> StreamCard::engines() {
  if (!engines_.get()) {
    feed_->poll();
    if (auto bound = check_binding(); !bound) return fail(std::move(bound.error()));
  }
  if (const auto known = engines_.get()) return *known;
  if (!state_->engines) return fail(state_->engines.error());
  return fail(Cause::unsupported, "the snapshot lists no engine");
}

Result<std::uint32_t> StreamCard::check_binding() {
  auto [snapshot, problem] = feed_->state();
  problem_ = std::move(problem);
  if (problem_) problem_->cause = Cause::unavailable;

  const auto found =
      std::ranges::find_if(snapshot->cards, [&](const CardState& card) { return matches(card); });
  if (found == snapshot->cards.end()) {
    return fail(Cause::lost, fmt::format("{} is no longer in the snapshots", info_.address.str()));
  }
  if (!found->functions && found->functions.error().cause == Cause::lost) {
    return fail(found->functions.error());
  }

  if (&*found != state_.get()) keep({snapshot, &*found});
  if (!std::exchange(posted_, true)) {
    joined_.post(*snapshot, *state_);
    now_us_ = joined_.now_us();
  }
  return static_cast<std::uint32_t>(functions_.get()->size() - 1);
}

Result<const Totals*> StreamCard::totals() const {
  if (problem_) return fail(*problem_);
  if (!state_->totals) return fail(state_->totals.error());
  if (state_->totals->busy_us.empty()) return fail(Cause::unsupported, "no engine was recorded");
  return &*state_->totals;
}

Result<> StreamCard::check_vf_counters() {
  const auto known = totals();
  if (!known || (*known)->function_busy_us) return {};
  return fail((*known)->function_busy_us.error());
}

Result<> StreamCard::read(RawCounters& out) {
  return totals().map([&](const Totals* /*totals*/) { joined_.read(out); });
}

Result<> StreamCard::read_entitled(RawCounters& out) {
  return totals().and_then([&](const Totals* known) {
    return known->entitled_us.map([&](const FunctionTimes& times) {
      out.taken = now();
      out.epoch = joined_.run();
      out.functions = static_cast<std::uint32_t>(times.front().size());
      out.ticks_per_second.assign(times.size(), 1e6);
      out.ticks.clear();
      for (const auto& row : times) out.ticks.insert(out.ticks.end(), row.begin(), row.end());
    });
  });
}

Result<std::vector<RawClient>> StreamCard::clients() {
  if (problem_) return fail(*problem_);
  return state_->processes.map([&](const std::vector<ProcessState>& processes) {
    std::vector<RawClient> clients;
    clients.reserve(processes.size());
    for (const auto& process : processes)
      clients.push_back(client_of(process, *state_, joined_.run()));
    return clients;
  });
}

// A stale "asleep" would claim that the card is idle now.
PowerState StreamCard::power_state() { return problem_ ? PowerState::observed : state_->power; }

std::string_view StreamCard::source(Quantity quantity) {
  const auto named = state_->totals ? Quantity::activity : Quantity::processes;
  return quantity == named && !state_->source.empty() ? state_->source : source_;
}

Result<FunctionInfo> StreamCard::function_info(std::uint32_t function) {
  const auto functions = functions_.get();
  if (function >= functions->size()) return fail(no_such_function(function));
  const auto& state = (*functions)[function];
  if (function != 0 && !state.address) return fail(no_such_function(function));
  FunctionInfo info{.address = state.address.value_or(info_.address)};
  if (state.vram_quota_bytes) info.vram_quota_bytes = *state.vram_quota_bytes;
  return info;
}

Result<const FunctionState*> StreamCard::function_state(std::uint32_t function) const {
  if (problem_) return fail(*problem_);
  if (!state_->functions) return fail(state_->functions.error());
  if (function >= state_->functions->size()) return fail(no_such_function(function));
  return &(*state_->functions)[function];
}

Result<std::optional<Owner>> StreamCard::owner(std::uint32_t function) {
  return function_state(function).and_then([](const FunctionState* state) { return state->owner; });
}

Result<std::vector<Holder>> StreamCard::holders(std::uint32_t function) {
  return function_state(function).and_then(
      [](const FunctionState* state) { return state->holders; });
}

Result<MemoryUse> StreamCard::memory_use(std::uint32_t /*function*/) {
  return fail(Cause::unsupported, "snapshots do not hold a function's use of memory");
}

Schedule StreamCard::schedule(std::uint32_t function) {
  const auto state = function_state(function);
  return state ? (*state)->schedule : Schedule{fail(state.error()), fail(state.error())};
}

// A handle keeps its place in the list, and has no value while another sensor stands there.
template <typename Kind>
Result<typename Kind::Value> StreamCard::value_of(const Kind& kind, std::size_t index,
                                                  const SensorState<Kind>& found) const {
  if (problem_) return fail(*problem_);
  const auto& now = state_->sensors[kind];
  if (!now) return fail(now.error());
  if (index < now->size() && (*now)[index].tile == found.tile &&
      same_part((*now)[index].facts, found.facts)) {
    return (*now)[index].value;
  }
  return fail(Cause::unavailable, "the sensor is no longer in the snapshots");
}

template <typename Kind>
SensorList<Kind> StreamCard::find_sensors(const Kind& kind) {
  const auto& states = state_->sensors[kind];
  if (!states) return fail(states.error());
  std::vector<Sensor<Kind>> sensors;
  for (const auto& state : *states) {
    const auto index = sensors.size();
    const auto recorded = [this, &kind, index, state] { return value_of(kind, index, state); };
    if constexpr (std::is_same_v<Kind, EnergyKind>) {
      // The sum runs on across streams, where the recorded count starts again.
      const auto sum = [this, index] { return joined_.energy(index); };
      const auto read = [recorded, sum] {
        return recorded().map([&](EnergyCount /*count*/) { return sum().microjoules; });
      };
      sensors.push_back({state.tile, state.facts, read, [sum] { return sum().timestamp_us; }});
    } else {
      sensors.push_back({state.tile, state.facts, recorded});
    }
  }
  return sensors;
}

}  // namespace zes::stream
