#include "backend/stream/replay.hpp"

#include <fcntl.h>
#include <poll.h>

#include <algorithm>

#include <fmt/core.h>

#include "backend/stream/stream_backend.hpp"
#include "snapshot/codec.hpp"

namespace zes::stream {
namespace {

using std::chrono::microseconds;
using namespace std::chrono_literals;

constexpr auto first_line_wait = 2s;
// Of the lines that one call passes over, so many are kept in case the later ones are damaged.
constexpr std::size_t fallback_lines = 4;
// Without a limit, a fast writer could keep one call reading for ever.
constexpr int pipe_lines_per_call = 4096;

Stamp stamp_of(const Snapshot& snapshot) {
  return {snapshot.stream, snapshot.elapsed, snapshot.interval};
}

microseconds lifetime_of(const Stamp& stamp) { return std::max(stamp.interval, 1ms); }

class ReplayFeed final : public Feed {
 public:
  ReplayFeed(Recording recording, std::function<Time()> clock)
      : recording_{std::move(recording)}, clock_{std::move(clock)} {}

  // Does not start the clock.
  Result<> load_first() {
    if (shown_ || failure_) return failure_ ? fail(*failure_) : Result<>{};
    auto snapshot = recording_.next();
    if (!snapshot) return fail(failure_.emplace(std::move(snapshot.error())));
    if (auto& found = *snapshot) {
      newest_ = {.stamp = stamp_of(*found)};
      show(std::move(*found), newest_);
    }
    return {};
  }

  Result<std::shared_ptr<const Snapshot>> first() override {
    const auto deadline = Clock::now() + first_line_wait;
    while (!waited_ && load_first() && !shown_ && Clock::now() < deadline) {
      pollfd pipe{.fd = recording_.fd(), .events = POLLIN};
      ::poll(&pipe, 1, 100);
    }
    waited_ = true;
    return current();
  }

  Result<std::shared_ptr<const Snapshot>> current() override {
    if (!shown_) {
      if (auto loaded = load_first(); !loaded) return fail(std::move(loaded.error()));
      if (!shown_) return unavailable("no snapshot has come yet");
    }
    const auto now = clock_();
    if (!start_) start_ = now;
    const auto position = std::chrono::floor<microseconds>(now - *start_);
    advance_to(position);

    // The last line holds for its interval. Others are given time for a successor that is late.
    const auto age = position - shown_timing_.due;
    const auto lifetime = lifetime_of(shown_timing_.stamp);
    const bool over = !ahead_ && (failure_ || recording_.ended());
    if (age < (over ? lifetime : 3 * lifetime + 1s)) return shown_;
    if (!over && !ahead_ && recording_.is_parents()) {
      return unavailable("the pipe stays with the process that this one was forked from");
    }
    if (!over) return unavailable(ahead_ ? "the recording has a gap here" : "the pipe has stalled");
    return failure_ ? fail(*failure_) : unavailable("the recording has ended");
  }

 private:
  // When a line is to be shown.
  struct Timing {
    Stamp stamp;
    microseconds due{};
    std::uint64_t joins = 0;  // of recordings, before it
  };

  struct Line {
    std::string text;
    Timing timing;
  };

  void advance_to(microseconds position) {
    std::vector<Line> passed;
    for (int left = pipe_lines_per_call; recording_.seekable() || left > 0; --left) {
      if (!ahead_ && !read_ahead()) break;
      if (!ahead_) continue;
      if (ahead_->timing.due > position) break;
      if (passed.size() == fallback_lines) passed.erase(passed.begin());
      passed.push_back(std::move(*ahead_));
      ahead_.reset();
    }
    for (; !passed.empty(); passed.pop_back()) {
      if (auto snapshot = decoded(passed.back().text)) {
        return show(std::move(*snapshot), passed.back().timing);
      }
    }
  }

  // False if there is no line. One that is damaged leaves `ahead_` empty.
  bool read_ahead() {
    if (failure_) return false;
    auto line = recording_.next_line();
    if (!line) failure_ = std::move(line.error());
    auto text = std::move(line).value_or(std::nullopt);
    if (!text) return false;

    // A damaged time would stall the replay, so any line but the expected next one is decoded
    // first.
    auto stamp = peek(*text);
    if (!stamp || !continues(*stamp) || text->rfind(line_start) != 0 ||
        stamp->elapsed - newest_.stamp.elapsed > 3 * lifetime_of(newest_.stamp)) {
      const auto snapshot = decoded(*text);
      if (!snapshot) return true;
      stamp = stamp_of(*snapshot);
    }
    const bool joins = !continues(*stamp);
    const auto step = joins ? lifetime_of(newest_.stamp) : stamp->elapsed - newest_.stamp.elapsed;
    newest_ = {std::move(*stamp), std::min(newest_.due + step, microseconds{max_count}),
               newest_.joins + (joins ? 1 : 0)};
    ahead_ = Line{std::move(*text), newest_};
    return true;
  }

  bool continues(const Stamp& stamp) const {
    return stamp.stream == newest_.stamp.stream && stamp.elapsed > newest_.stamp.elapsed;
  }

  std::optional<Snapshot> decoded(std::string_view line) {
    auto snapshot = recording_.accept(line);
    if (!snapshot) failure_ = std::move(snapshot.error());
    return std::move(snapshot).value_or(std::nullopt);
  }

  void show(Snapshot snapshot, const Timing& timing) {
    // A recording may follow a copy of itself, so each part gets a stream id of its own.
    if (timing.joins != 0) snapshot.stream += fmt::format("+{}", timing.joins);
    shown_ = std::make_shared<const Snapshot>(std::move(snapshot));
    shown_timing_ = timing;
  }

  tl::unexpected<Error> unavailable(std::string_view why) const {
    return fail(Cause::unavailable, fmt::format("{}: {}", recording_.name(), why));
  }

  Recording recording_;
  std::function<Time()> clock_;
  std::optional<Time> start_;
  bool waited_ = false;
  std::optional<Error> failure_;  // nothing is read after one

  std::shared_ptr<const Snapshot> shown_;
  Timing shown_timing_;
  std::optional<Line> ahead_;
  Timing newest_;  // of all lines so far
};

}  // namespace

Result<std::unique_ptr<Feed>> play(Recording recording, std::function<Time()> clock) {
  auto feed = std::make_unique<ReplayFeed>(std::move(recording), std::move(clock));
  if (auto loaded = feed->load_first(); !loaded) return fail(std::move(loaded.error()));
  return feed;
}

Result<std::unique_ptr<Backend>> open_replay(const BackendSettings& settings) {
  if (settings.argument.empty()) {
    return fail(Cause::invalid, "ZES_SHIM_BACKEND: replay needs a file", "use replay:FILE");
  }
  return Recording::open(settings.argument, O_NONBLOCK)
      .and_then([](Recording&& recording) { return play(std::move(recording)); })
      .map([](std::unique_ptr<Feed>&& feed) { return make_backend("replay", std::move(feed)); });
}

}  // namespace zes::stream
