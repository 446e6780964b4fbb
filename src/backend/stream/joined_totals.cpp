#include "backend/stream/joined_totals.hpp"

#include <algorithm>
#include <utility>

#include "snapshot/codec.hpp"

namespace zes::stream {
namespace {

constexpr auto any_step = StepSum::any_step;
constexpr auto latest_us = 2 * max_count;

// When each part of a card was read. The engines' timestamp leaves unobserved time out. An energy
// meter's leaves out time too, of unknown length, so it serves only where there is no other.
std::vector<std::uint64_t> reading_times(const CardState& card) {
  std::vector<std::uint64_t> times;
  if (card.totals) times.push_back(card.totals->timestamp_us + card.unobserved_us);
  if (card.processes && !card.processes->empty()) {
    times.push_back(card.processes->front().timestamp_us);
  }
  if (!times.empty() || !card.sensors.energy_meters) return times;
  for (const auto& meter : *card.sensors.energy_meters) {
    if (meter.value) times.push_back(meter.value->timestamp_us);
  }
  return times;
}

}  // namespace

void JoinedTotals::post(const Snapshot& snapshot, const CardState& card) {
  if (run_ == 0 || snapshot.stream != position_.stream || card.generation != position_.generation ||
      snapshot.elapsed < position_.elapsed) {
    restart();
  }
  position_ = {snapshot.stream, card.generation, snapshot.elapsed};

  post_clock(card);
  if (card.totals && !card.totals->busy_us.empty()) post_totals(card, *card.totals);
  post_energy(card, snapshot.simulated);
}

void JoinedTotals::restart() {
  ++run_;
  for (auto* sum : {&timestamp_us_, &unobserved_us_, &discontinuities_}) sum->restart();
  for (auto& engine : engines_) engine.restart();
  for (auto& counters : functions_) {
    for (auto& [busy, stuck] : counters) {
      busy.restart();
      stuck.restart();
    }
  }
}

// The clock follows the latest reading, that of the processes, so their shares are as recorded.
void JoinedTotals::post_clock(const CardState& card) {
  const auto times = reading_times(card);
  if (times.empty()) return;
  const auto [first_us, last_us] = std::ranges::minmax(times);
  if (clock_run_ != 0 && clock_run_ != run_) {
    shift_us_ = static_cast<std::int64_t>(now_us_ - first_us);
  }
  clock_run_ = run_;
  now_us_ = std::max(now_us_, shifted(last_us));
}

void JoinedTotals::post_totals(const CardState& card, const Totals& totals) {
  const auto elapsed_us = timestamp_us_.post(totals.timestamp_us);
  unobserved_us_.post(card.unobserved_us);
  discontinuities_.post(card.discontinuities);
  settled_.timestamp_us = std::max<std::uint64_t>(timestamp_us_.sum(), 1);
  settled_.discontinuities = discontinuities_.sum() + run_ - 1;

  engines_.resize(totals.busy_us.size(), StepSum::from_first_value());
  settled_.engine_us.resize(engines_.size());
  for (std::size_t engine = 0; engine < engines_.size(); ++engine) {
    engines_[engine].post(totals.busy_us[engine], elapsed_us);
    settled_.engine_us[engine] = engines_[engine].sum();
  }

  function_count_ = 0;
  if (totals.function_busy_us) post_functions(*totals.function_busy_us, totals.stuck_us);
}

void JoinedTotals::post_functions(const FunctionTimes& times, const FunctionTimes& stuck_us) {
  const auto now_us = settled_.timestamp_us;
  const auto elapsed_us = now_us - std::exchange(functions_posted_us_, now_us);
  functions_.resize(times.size());
  settled_.stuck_us.clear();
  for (std::size_t engine = 0; engine < times.size(); ++engine) {
    auto& counters = functions_[engine];
    function_count_ = static_cast<std::uint32_t>(times[engine].size());
    if (counters.size() < function_count_) counters.resize(function_count_);
    for (std::size_t function = 0; function < function_count_; ++function) {
      auto& [busy, stuck] = counters[function];
      const auto unknown_us =
          stuck.post(stuck_us.empty() ? 0 : stuck_us[engine][function], elapsed_us);
      busy.post(times[engine][function], elapsed_us - unknown_us);
      settled_.stuck_us.push_back(std::min(stuck.sum(), now_us - 1));
    }
  }
}

// Older recordings hold the counts of meters that stood still or jumped. Such steps are left out.
void JoinedTotals::post_energy(const CardState& card, bool simulated) {
  if (!card.sensors.energy_meters) return;
  const auto& states = *card.sensors.energy_meters;
  if (meters_.size() < states.size()) meters_.resize(states.size());
  for (std::size_t index = 0; index < states.size(); ++index) {
    const auto& count = states[index].value;
    if (!count) continue;
    auto& [sum, recorded, run] = meters_[index];
    if (run == 0) sum = {count->microjoules, shifted(count->timestamp_us)};
    const auto before = std::exchange(recorded, *count);
    if (std::exchange(run, run_) != run_ || count->microjoules < before.microjoules ||
        count->timestamp_us <= before.timestamp_us) {
      continue;
    }
    const auto microjoules = count->microjoules - before.microjoules;
    const auto elapsed_us = count->timestamp_us - before.timestamp_us;
    const auto watts = static_cast<double>(microjoules) / static_cast<double>(elapsed_us);
    if (!simulated && (watts < least_watts || watts > most_card_watts)) continue;
    sum.microjoules += std::min(microjoules, any_step - sum.microjoules);
    sum.timestamp_us += std::min(elapsed_us, latest_us - sum.timestamp_us);
  }
}

std::uint64_t JoinedTotals::shifted(std::uint64_t recorded_us) const {
  return std::clamp<std::int64_t>(static_cast<std::int64_t>(recorded_us) + shift_us_, 1, latest_us);
}

void JoinedTotals::read(RawCounters& out) const {
  out.settled = &settled_;
  out.unobserved = std::chrono::microseconds{std::min(unobserved_us_.sum(), latest_us)};
  out.functions = function_count_;
  out.ticks.clear();
  for (const auto& counters : functions_) {
    for (std::size_t function = 0; function < function_count_; ++function) {
      out.ticks.push_back(counters[function].busy_us.sum());
    }
  }
}

EnergyCount JoinedTotals::energy(std::size_t meter) const { return meters_.at(meter).sum; }

}  // namespace zes::stream
