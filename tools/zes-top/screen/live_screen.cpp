#include "zes-top/screen/live_screen.hpp"

namespace zes::top::screen {

Beat LiveScreen::first_beat() const {
  // Soon enough to feel instant, and long enough to span a few rounds of the GPU's scheduler.
  constexpr std::chrono::milliseconds first_interval{400};
  return {model_.interval, first_interval};
}

Wake LiveScreen::wait(Beat& current) {
  while (!model_.quit) {
    was_paused_ = model_.paused;
    const auto keys =
        terminal_.show(model_, was_paused_ ? std::nullopt : std::optional{current.due()});
    if (!keys) break;
    for (const Key pressed : *keys) model_.press(pressed);
    current.interval = model_.interval;
    if (model_.paused) continue;
    if (was_paused_) {
      current = first_beat();
      return Wake::early;
    }
    if (Clock::now() >= current.due()) return Wake::due;
  }
  return Wake::stop;
}

// A mean over a whole pause would pass for the present.
void LiveScreen::show(Sample sample) {
  if (!was_paused_) model_.add(std::move(sample));
}

}  // namespace zes::top::screen
