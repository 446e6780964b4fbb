#include "backend/relay/relay_feed.hpp"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "backend/relay/source.hpp"
#include "snapshot/codec.hpp"

namespace zes::relay {
namespace {

constexpr int fresh_intervals = 3;
constexpr Span shortest_lifetime =
    std::chrono::seconds{1};  // a busy machine delays lines that much
constexpr Span longest_wait = std::chrono::seconds{5};
constexpr Span longest_nap = std::chrono::milliseconds{5};

// Two machines' clocks differ in rate by less than one part in this many.
constexpr int drift_divisor = 1000;

constexpr std::chrono::hours longest_step{24 * 365};

// The line's interval, within what is safe to compute with.
Span interval_of(const Snapshot& line) {
  using std::chrono::milliseconds;
  return std::clamp<milliseconds>(line.interval, milliseconds{1}, std::chrono::hours{24});
}

// Dates lines on the reader's clock without trusting the writer's time of day.
//
// A backlog comes in a burst, and live lines come one by one. So a line is live if it follows
// another of its stream after a silence that the reader saw, and is not late. From then on
// `elapsed` dates every line of that stream, however long it was queued.
class LineDater {
 public:
  // To be called after each look at the source. `heard` is whether any bytes had come.
  void looked(Uptime now, bool heard);

  // When the newest line of the last look was made, at the earliest, if that is known.
  std::optional<Uptime> date(const Snapshot& line);

 private:
  struct Line {
    std::string stream;
    Span elapsed;
    Uptime arrived;
    std::optional<Uptime> made;
  };

  std::optional<Line> last_;
  Uptime now_{};
  Uptime heard_at_{};
  Span silence_{};  // the longest since the last line, which may come in pieces
  Uptime silence_end_{};
};

void LineDater::looked(Uptime now, bool heard) {
  now_ = now;
  if (heard) {
    heard_at_ = now;
  } else if (now - heard_at_ > silence_) {
    silence_ = now - heard_at_;
    silence_end_ = now;
  }
}

std::optional<Uptime> LineDater::date(const Snapshot& line) {
  std::optional<Uptime> made;
  if (last_ && last_->stream == line.stream && line.elapsed >= last_->elapsed) {
    const auto step = std::min<Span>(line.elapsed - last_->elapsed, longest_step);
    if (last_->made) made = std::min(now_, *last_->made + step + step / drift_divisor);

    const auto half = interval_of(line) / 2;
    const bool seen_coming = silence_ >= half && now_ - silence_end_ <= half;
    const bool on_time = now_ - last_->arrived <= step + half;
    if (seen_coming && on_time) made = std::max(made.value_or(silence_end_), silence_end_);
  }
  last_ = {line.stream, line.elapsed, now_, made};
  silence_ = {};
  return made;
}

class RelayFeed final : public stream::Feed {
 public:
  RelayFeed(std::string path, std::shared_ptr<RelayClock> clock)
      : source_{std::move(path)}, clock_{std::move(clock)} {}

  Result<std::shared_ptr<const Snapshot>> current() override {
    // A caller that comes more often sees lines arrive without waiting for them.
    const bool paused = !looked_at_ || clock_->now() - *looked_at_ > interval_ / 4;
    const bool active = look();
    if (paused && active && source_.kind() != Source::Kind::file) catch_up();
    if (is_younger_than(line_lifetime())) return line_;
    return fail(why_no_line());
  }

 private:
  Span line_lifetime() const { return std::max(fresh_intervals * interval_, shortest_lifetime); }

  bool is_younger_than(Span age) const { return made_ && clock_->now() - *made_ <= age; }

  // Waits for a line with a third of its lifetime left, since the caller's next calls do not wait.
  void catch_up() {
    const auto start = clock_->now();
    while (!trouble_ && !is_younger_than(line_lifetime() * 2 / 3) && !is_refused() &&
           clock_->now() - start < std::min(line_lifetime(), longest_wait)) {
      clock_->sleep(std::min(interval_ / 8, longest_nap));
      look();
    }
  }

  // Tells whether there is a sign of a publisher.
  bool look() {
    auto received = source_.look();
    const auto now = clock_->now();
    looked_at_ = now;
    dater_.looked(now, received.heard);
    trouble_ = std::move(received.trouble);
    if (received.line) take(received.line->and_then(decode), now);
    return received.heard || received.opened;
  }

  void take(Result<Snapshot> line, Uptime now) {
    if (!line) {
      damage_ = std::move(line.error());
      if (is_refused()) made_.reset();
      return;
    }
    damage_.reset();
    if (made_ && line->stream == line_->stream && line->elapsed <= line_->elapsed) return;

    interval_ = interval_of(*line);
    made_ = dater_.date(*line);
    // The writer of a file or socket has this machine's time of day; a guest's host has not.
    if (source_.kind() != Source::Kind::port) {
      const auto since_epoch = [](auto time) { return floor<Span>(time.time_since_epoch()); };
      const auto stamped = now - abs(since_epoch(clock_->wall()) - since_epoch(line->time));
      made_ = std::max(made_.value_or(stamped), stamped);
    }
    line_ = std::make_shared<const Snapshot>(std::move(*line));
  }

  // The line is of a newer format. The next one will be too, so waiting does not help.
  bool is_refused() const { return damage_ && damage_->cause == Cause::unsupported; }

  Error why_no_line() const {
    const auto name = source_.name();
    if (is_refused()) {
      return {Cause::unsupported, fmt::format("{}: {}", name, damage_->reason), damage_->remedy};
    }
    if (trouble_) return *trouble_;
    auto reason = name + " has not been heard from";
    if (damage_) {
      reason = fmt::format("{} has a damaged line: {}", name, damage_->reason);
    } else if (made_) {
      const std::chrono::duration<double> age = clock_->now() - *made_;
      reason = fmt::format("{} is stale: its newest line is {:.0f} s old", name, age.count());
    } else if (line_) {
      reason = name + " may be stale: it has only lines that were queued";
    }
    return {Cause::unavailable, std::move(reason), source_.remedy()};
  }

  Source source_;
  std::shared_ptr<RelayClock> clock_;
  LineDater dater_;
  std::optional<Uptime> looked_at_;
  Span interval_ = std::chrono::seconds{1};  // a publisher's default, until a line tells
  std::shared_ptr<const Snapshot> line_;
  std::optional<Uptime> made_;  // of `line_`
  std::optional<Error> trouble_;
  std::optional<Error> damage_;
};

}  // namespace

std::unique_ptr<stream::Feed> make_feed(std::string path, std::shared_ptr<RelayClock> clock) {
  return std::make_unique<RelayFeed>(std::move(path), std::move(clock));
}

}  // namespace zes::relay
