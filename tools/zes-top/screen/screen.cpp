#include "zes-top/screen/screen.hpp"

#include <algorithm>

#include "zes-top/screen/frame.hpp"
#include "zes-top/screen/terminal.hpp"

namespace zes::top::screen {
namespace {

// Soon enough to feel instant, and long enough to span a few rounds of the GPU's scheduler.
constexpr std::chrono::milliseconds first_interval{400};

}  // namespace

bool is_available() { return terminal_is_usable(); }

Result<> show(const Feed& feed, std::chrono::milliseconds interval) {
  using Clock = std::chrono::steady_clock;
  const auto opened = Terminal::open();
  if (!opened) return fail(opened.error());
  Terminal& terminal = **opened;

  Model model{.interval = interval};
  auto begun = Clock::now();
  bool first = true;
  const auto due = [&] {
    return begun + (first ? std::min(first_interval, model.interval) : model.interval);
  };
  while (!model.quit) {
    Canvas canvas = terminal.blank_canvas();
    draw_frame(canvas, model);
    terminal.paint(canvas);

    const bool was_paused = model.paused;
    const auto keys = terminal.wait(was_paused ? std::nullopt : std::optional{due()});
    if (!keys) break;
    for (const Key pressed : *keys) model.press(pressed);
    if (model.paused || (!was_paused && Clock::now() < due())) continue;

    begun = Clock::now();
    Sample sample = feed();
    // A mean over the whole pause would pass for the present.
    if (!was_paused) model.add(std::move(sample));
    first = was_paused;
  }
  return {};
}

}  // namespace zes::top::screen
