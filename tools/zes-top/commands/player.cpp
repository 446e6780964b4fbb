#include "zes-top/commands/player.hpp"

#include <algorithm>
#include <utility>

#include "zes-top/screen/frame.hpp"
#include "zes-top/screen/terminal.hpp"

namespace zes::top {
namespace {

using screen::Seek;

// At high speeds, a frame shows the last of many intervals.
constexpr std::chrono::milliseconds frame_time{40};
// What a seek puts into the graphs.
constexpr int intervals_of_history = 60;

class Player {
 public:
  Player(Playback& playback, Recording::Span span, double speed)
      : playback_{playback}, span_{span} {
    state_.speed = speed;
  }
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;

  Result<> begin(std::chrono::seconds from) {
    if (auto read = read_ahead(); !read) return read;
    if (!ahead_) return fail(playback_.too_short());
    return from.count() == 0 ? step()
                             : go_to(span_.first + std::min<WallTime::duration>(from, length()));
  }

  Result<> run(screen::Terminal& terminal) {
    while (!model_.quit) {
      screen::Canvas canvas = terminal.blank_canvas();
      draw_frame(canvas, model_);
      terminal.paint(canvas);

      const bool was_running = is_running();
      const auto wake = std::max(due(), Clock::now() + frame_time);
      const auto keys = terminal.wait(was_running ? std::optional{wake} : std::nullopt);
      if (!keys) break;
      for (const screen::Key pressed : *keys) {
        model_.press(pressed);
        if (auto sought = seek(); !sought) return sought;
      }
      if (!was_running) shown_at_ = Clock::now();
      if (auto played = catch_up(); !played) return played;
    }
    return {};
  }

 private:
  bool is_running() const { return !model_.paused && ahead_; }
  WallTime::duration length() const { return span_.last - span_.first; }

  // Gaps are not waited out.
  Time due() const {
    const auto beat = playback_.beat();
    return shown_at_ + std::chrono::duration_cast<Clock::duration>(beat / state_.speed);
  }

  Result<> read_ahead() {
    return playback_.next_interval().map([&](std::optional<Sample> sample) {
      ahead_ = std::move(sample);
      state_.ended = !ahead_;
    });
  }

  Result<> step() {
    if (!ahead_) return {};
    now_ = ahead_->time;
    span_.last = std::max(span_.last, now_);  // the file may still be growing
    state_.position = std::chrono::round<std::chrono::milliseconds>(now_ - span_.first);
    state_.length = std::chrono::round<std::chrono::milliseconds>(length());
    model_.add(std::move(*ahead_));
    shown_at_ = Clock::now();
    return read_ahead();
  }

  // What it cannot read in a frame's time it does not make up for, so that keys are still heard.
  Result<> catch_up() {
    const auto begun = Clock::now();
    while (is_running() && due() <= begun) {
      const auto was_due = due();
      if (auto stepped = step(); !stepped) return stepped;
      if (Clock::now() - begun > frame_time) break;
      shown_at_ = std::max(was_due, begun - 2 * frame_time);
    }
    return {};
  }

  // Shows the last interval that ends by `time`, or else the first.
  Result<> go_to(WallTime time) {
    model_.histories.clear();
    auto done = playback_.seek(time, intervals_of_history).and_then([&] { return read_ahead(); });
    for (bool first = true; done && ahead_ && (first || ahead_->time <= time); first = false) {
      done = step();
    }
    return done;
  }

  Result<> seek() {
    const auto wish = std::exchange(state_.seek, std::nullopt);
    if (!wish) return {};
    if (const auto span = playback_.file().span()) span_ = *span;
    const auto [unit, count] = *wish;
    if (unit == Seek::to_tenth) return go_to(span_.first + length() / 10 * count);
    if (unit == Seek::intervals && count == -1) return go_to(now_ - std::chrono::microseconds{1});
    if (unit == Seek::intervals && count == 1 && ahead_) return step();

    const auto beat = playback_.beat();
    const auto from = now_;
    // Half an interval more, so that jitter in the recorded times does not cost a whole one.
    const auto distance = unit == Seek::tenths ? length() / 10 * count : beat * count + beat / 2;
    return go_to(from + distance).and_then([&] {
      return count > 0 && now_ <= from ? step() : Result<>{};
    });
  }

  Playback& playback_;
  Recording::Span span_;
  screen::Model model_;
  screen::Replay& state_ = model_.replay.emplace();
  std::optional<Sample> ahead_;  // the one after that on the screen
  WallTime now_;                 // of the one on the screen
  Time shown_at_;
};

}  // namespace

Result<> play(Playback& playback, std::chrono::seconds from, double speed) {
  // The first line tells best what is wrong with a file of another kind.
  const auto span =
      playback.next().and_then([&](const auto& /*first*/) { return playback.file().span(); });
  if (!span) return fail(span.error());
  Player player{playback, *span, speed};
  return player.begin(from).and_then(screen::Terminal::open).and_then([&](const auto& terminal) {
    return player.run(*terminal);
  });
}

}  // namespace zes::top
