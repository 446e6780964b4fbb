#include "backend/relay/relay_feed.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backend/relay/pace.hpp"
#include "backend/relay/source.hpp"
#include "snapshot/codec.hpp"

namespace zes::relay {
namespace {

constexpr int fresh_intervals = 3;
constexpr Span shortest_life = std::chrono::seconds{1};  // a busy machine delays lines that much
constexpr Span longest_wait = std::chrono::seconds{5};
constexpr Span longest_nap = std::chrono::milliseconds{5};

class RelayFeed final : public stream::Feed {
 public:
  RelayFeed(std::string path, std::shared_ptr<RelayClock> clock)
      : source_{std::move(path)}, clock_{std::move(clock)} {}

  Result<std::shared_ptr<const Snapshot>> current() override {
    // A caller that comes more often sees lines arrive without waiting for them.
    const bool paused = !looked_at_ || clock_->now() - *looked_at_ > interval_ / 4;
    const bool active = look();
    if (paused && active && source_.kind() != Source::Kind::file) catch_up();
    if (is_younger_than(life())) return line_;
    return fail(why_not());
  }

 private:
  Span life() const { return std::max(fresh_intervals * interval_, shortest_life); }

  bool is_younger_than(Span age) const { return made_ && clock_->now() - *made_ <= age; }

  // A line that is about to expire will not do: the caller's next calls would not wait.
  void catch_up() {
    const auto start = clock_->now();
    while (!trouble_ && !is_younger_than(life() * 2 / 3) && !is_refused() &&
           clock_->now() - start < std::min(life(), longest_wait)) {
      clock_->sleep(std::min(interval_ / 8, longest_nap));
      look();
    }
  }

  // Tells whether there is a sign of a publisher.
  bool look() {
    auto intake = source_.look();
    const auto now = clock_->now();
    looked_at_ = now;
    pace_.looked(now, intake.heard);
    trouble_ = std::move(intake.trouble);
    if (intake.line) take(intake.line->and_then(decode), now);
    return intake.heard || intake.opened;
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
    made_ = pace_.date(*line);
    // The writer of a file or socket has this machine's time of day; a guest's host has not.
    if (source_.kind() != Source::Kind::port) {
      const auto since_epoch = [](auto time) { return floor<Span>(time.time_since_epoch()); };
      const auto stamped = now - abs(since_epoch(clock_->wall()) - since_epoch(line->time));
      made_ = std::max(made_.value_or(stamped), stamped);
    }
    line_ = std::make_shared<const Snapshot>(std::move(*line));
  }

  // A newer format, unlike a cut line, does not go away.
  bool is_refused() const { return damage_ && damage_->cause == Cause::unsupported; }

  Error why_not() const {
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
  Pace pace_;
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
