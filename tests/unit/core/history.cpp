#include "unit/core/history.hpp"

#include <algorithm>
#include <utility>

#include <rapidcheck.h>

namespace zes::test {
namespace {

int draw(int low, int high) { return *rc::gen::resize(100, rc::gen::inRange(low, high + 1)); }

// Half of the functions idle, and one engine in three is saturated.
Grid<int> draw_loads() {
  Grid<int> loads{};
  for (auto& engine : loads) {
    int left = 100;
    for (auto& percent : engine) {
      percent = draw(0, 1) == 0 ? 0 : draw(0, left);
      left -= percent;
    }
    if (draw(0, 2) == 0) engine.at(draw(0, history_max_vfs)) += left;
  }
  return loads;
}

History draw_history(Mishap worst) {
  History history{.vfs = static_cast<std::uint32_t>(draw(0, history_max_vfs)),
                  .lump_ms = draw(1, 80),
                  .first_ticks = -static_cast<std::uint64_t>(draw(0, 20'000'000))};
  history.phases.resize(draw(1, 5));
  for (auto& phase : history.phases) {
    phase = {.length_ms = draw(50, 1600),
             .percent = draw_loads(),
             .mishap = static_cast<Mishap>(draw(0, static_cast<int>(worst))),
             .amount = draw(1, 1000)};
  }
  return history;
}

}  // namespace

History draw_gentle_history() { return draw_history(Mishap::step_back); }
History draw_rough_history() { return draw_history(Mishap::rebind); }

Playback::Playback(History history)
    : history_{std::move(history)},
      card_{std::make_shared<FakeCard>(
          std::vector<EngineId>{
              {0, EngineClass::video, 0}, {0, EngineClass::video, 1}, {0, EngineClass::compute, 0}},
          history_.vfs)},
      device_{card_} {}

void Playback::run(const std::function<int()>& next_pause_ms,
                   const std::function<void(const Sweep&, const Sweep&)>& on_interval) {
  auto last = sweep();
  const auto end_interval = [&] {
    auto next = sweep();
    on_interval(last, next);
    last = std::move(next);
  };

  int pause_ms = next_pause_ms();
  for (const auto& phase : history_.phases) {
    begin(phase);
    for (int ms = 0; ms < phase.length_ms; ++ms) {
      play_millisecond(phase);
      if (--pause_ms > 0) continue;
      end_interval();
      pause_ms = next_pause_ms();
    }
  }
  end_interval();
}

void Playback::begin(const Phase& phase) {
  const auto shift_counters = [&](auto shifted_us) {
    for (std::size_t engine = 0; engine < history_engines; ++engine) {
      std::ranges::transform(offset_us_[engine], published_us_[engine], offset_us_[engine].begin(),
                             shifted_us);
    }
  };
  switch (phase.mishap) {
    case Mishap::none: break;
    case Mishap::step_back:
      behind_us_ = phase.amount * 10;
      behind_until_ms_ = now_ms_ + 10;
      break;
    case Mishap::jump:
      shift_counters([&](auto offset_us, auto) { return offset_us + (phase.amount - 300) * 2000; });
      break;
    case Mishap::new_vf_count:
    case Mishap::rebind:
      card_->set_vfs(phase.mishap == Mishap::rebind ? card_->vfs
                                                    : phase.amount % (history_max_vfs + 1));
      ++card_->change_count;
      [[fallthrough]];
    case Mishap::reset: shift_counters([](auto, auto published_us) { return -published_us; });
  }
}

void Playback::play_millisecond(const Phase& phase) {
  card_->time += std::chrono::milliseconds{1};
  const auto now = std::chrono::floor<std::chrono::microseconds>(card_->time.time_since_epoch());
  for (std::size_t engine = 0; engine < history_engines; ++engine) {
    for (std::uint32_t function = 0; function <= card_->vfs; ++function) {
      const int percent = phase.percent[engine][function];
      busy_us_[engine][function] += std::int64_t{10} * percent;
      if (percent > 0) last_work_us_[engine][function] = now.count();
    }
  }
  if (++now_ms_ % history_.lump_ms == 0) published_us_ = busy_us_;
}

Sweep Playback::sweep() {
  std::ranges::fill(card_->raw.ticks, history_.first_ticks);
  for (std::size_t engine = 0; engine < history_engines; ++engine) {
    for (std::uint32_t function = 0; function <= card_->vfs; ++function) {
      // Only a running counter is extrapolated, and so only that steps back.
      const bool running = last_work_us_[engine][function] != 0 &&
                           busy_us_[engine][function] != published_us_[engine][function];
      const auto behind_us = running && now_ms_ < behind_until_ms_ ? behind_us_ : 0;
      const auto raw_us =
          published_us_[engine][function] + offset_us_[engine][function] - behind_us;
      card_->add_busy_us(engine, function, static_cast<double>(raw_us));
    }
  }

  const auto engines = device_.engines().value()->all();
  const auto reading = device_.meter().read_functions().value();
  Sweep sweep{.discontinuities = reading.ledger->discontinuities()};
  for (const auto& engine : engines) {
    sweep.totals.push_back(engine.activity(*reading.ledger));
    auto& functions = sweep.functions.emplace_back();
    for (std::uint32_t function = 0; function <= history_max_vfs; ++function) {
      functions.push_back(engine.activity(*reading.ledger, function));
    }
  }
  return sweep;
}

}  // namespace zes::test
