#include "zes-top/commands/replay_screen.hpp"

#include <algorithm>
#include <utility>

#include "zes-top/commands/loop.hpp"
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
  Player(RecordingSource& source, Recording::Span span, double speed)
      : source_{source}, span_{span} {
    state_.speed = speed;
  }
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;

  Result<> begin(std::chrono::seconds from) {
    if (auto read = read_ahead(); !read) return read;
    if (!ahead_) return fail(source_.too_short());
    return from.count() == 0 ? step()
                             : go_to(span_.first + std::min<WallTime::duration>(from, length()));
  }

  // The loop reads the interval after the one on the screen. At the end of the file the screen
  // stays.
  Result<> run(screen::Terminal& terminal) {
    while (!model_.quit) {
      auto played = run_loop(
          source_, {}, [&](Sample sample) { return keep_ahead(std::move(sample)); },
          [&](Beat& /*beat*/) { return wait(terminal); });
      if (!played) return played;
      state_.ended = true;
    }
    return seek_outcome_;
  }

 private:
  // Shows intervals as they fall due, and hears keys, until another must be read.
  Wake wait(screen::Terminal& terminal) {
    while (!model_.quit) {
      if (!ahead_ && !state_.ended) return Wake::due;
      // After a frame's time it falls behind, so that keys are still heard.
      if (is_running() && due() <= woke_at_ && Clock::now() - woke_at_ <= frame_time) {
        const auto was_due = due();
        show_ahead();
        shown_at_ = std::max(was_due, woke_at_ - 2 * frame_time);
        continue;
      }
      const bool was_running = is_running();
      const auto wake = std::max(due(), Clock::now() + frame_time);
      const auto keys = terminal.show(model_, was_running ? std::optional{wake} : std::nullopt);
      for (const screen::Key pressed : keys.value_or(std::vector<screen::Key>{})) {
        model_.press(pressed);
        if (seek_outcome_) seek_outcome_ = seek();
      }
      model_.quit |= !keys || !seek_outcome_;
      woke_at_ = Clock::now();
      if (!was_running) shown_at_ = woke_at_;
    }
    return Wake::stop;
  }

  bool is_running() const { return !model_.paused && ahead_; }
  WallTime::duration length() const { return span_.last - span_.first; }

  // Gaps are not waited out.
  Time due() const {
    const auto interval = source_.interval();
    return shown_at_ + std::chrono::duration_cast<Clock::duration>(interval / state_.speed);
  }

  // The first snapshot of a stream only begins an interval.
  bool keep_ahead(Sample sample) {
    if (sample.interval.count() == 0) return true;
    ahead_ = std::move(sample);
    ahead_at_ = source_.file().position();
    return true;
  }

  Result<> read_ahead() {
    ahead_.reset();
    const auto take = [&](Sample sample) { return keep_ahead(std::move(sample)) && !ahead_; };
    return run_loop(source_, {}, take).map([&] { state_.ended = !ahead_; });
  }

  void show_ahead() {
    now_ = ahead_at_;
    span_.last = std::max(span_.last, now_);  // the file may still be growing
    state_.position = std::chrono::round<std::chrono::milliseconds>(now_ - span_.first);
    state_.length = std::chrono::round<std::chrono::milliseconds>(length());
    model_.add(*std::exchange(ahead_, std::nullopt));
    shown_at_ = Clock::now();
  }

  Result<> step() {
    if (!ahead_) return {};
    show_ahead();
    return read_ahead();
  }

  // Shows the last interval that ends by `time`, or else the first.
  Result<> go_to(WallTime time) {
    model_.histories.clear();
    auto done = source_.seek(time, intervals_of_history).and_then([&] { return read_ahead(); });
    for (bool first = true; done && ahead_ && (first || ahead_at_ <= time); first = false) {
      done = step();
    }
    return done;
  }

  Result<> seek() {
    const auto wish = std::exchange(state_.seek, std::nullopt);
    if (!wish) return {};
    if (const auto span = source_.file().span()) span_ = *span;
    const auto [unit, count] = *wish;
    if (unit == Seek::to_tenth) return go_to(span_.first + length() / 10 * count);
    if (unit == Seek::intervals && count == -1) return go_to(now_ - std::chrono::microseconds{1});
    if (unit == Seek::intervals && count == 1 && ahead_) return step();

    const auto interval = source_.interval();
    const auto from = now_;
    // Half an interval more, so that jitter in the recorded times does not cost a whole one.
    const auto distance =
        unit == Seek::tenths ? length() / 10 * count : interval * count + interval / 2;
    return go_to(from + distance).and_then([&] {
      return count > 0 && now_ <= from ? step() : Result<>{};
    });
  }

  RecordingSource& source_;
  Recording::Span span_;
  screen::Model model_;
  screen::Replay& state_ = model_.replay.emplace();
  std::optional<Sample> ahead_;  // the one after that on the screen
  WallTime ahead_at_;            // its position
  WallTime now_;                 // that of the one on the screen
  Time shown_at_;
  Time woke_at_;
  Result<> seek_outcome_;
};

}  // namespace

Result<> play(RecordingSource& source, std::chrono::seconds from, double speed) {
  // The first line tells best what is wrong with a file of another kind.
  const auto span =
      source.next().and_then([&](const auto& /*first*/) { return source.file().span(); });
  if (!span) return fail(span.error());
  Player player{source, *span, speed};
  return player.begin(from).and_then(screen::Terminal::open).and_then([&](const auto& terminal) {
    return player.run(*terminal);
  });
}

}  // namespace zes::top
