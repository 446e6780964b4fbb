#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "snapshot/snapshot.hpp"
#include "support/clock.hpp"

namespace zes::stream {

// Where a stream backend gets its snapshots: a recording or a relay. It has no thread, and is
// called by one thread at a time.
class Feed {
 public:
  virtual ~Feed() = default;

  // The snapshot that holds now, as the same object until there is a newer one, or why none does:
  // `unavailable` if it is stale, not yet heard from or over. Only a relay's socket or port
  // that holds nothing recent makes it wait, for a few seconds at most.
  virtual Result<std::shared_ptr<const Snapshot>> current() = 0;

  // The same, to list the cards. Programs do that once, so it may wait briefly for a first line.
  virtual Result<std::shared_ptr<const Snapshot>> first() { return current(); }
};

// Shares one feed among a backend's cards and their threads.
class SharedFeed {
 public:
  struct State {
    std::shared_ptr<const Snapshot> snapshot;  // the latest, even if stale; null before the first
    std::optional<Error> problem;              // why it does not hold now
  };

  SharedFeed(std::unique_ptr<Feed> feed, Clock::duration poll_period)
      : feed_{std::move(feed)}, poll_period_{poll_period} {}

  // Asks the feed, at most once in `poll_period`. The number moves whenever `state` does.
  std::uint64_t poll();

  // Asks the feed now. Until there is a first snapshot, the feed may wait for it.
  void await_first();

  // As of the latest poll.
  State state() const;

 private:
  void take(Result<std::shared_ptr<const Snapshot>> answer);

  mutable std::mutex mutex_;
  std::unique_ptr<Feed> feed_;
  Clock::duration poll_period_;
  Time poll_due_ = Time::min();
  State state_;
  std::uint64_t changes_ = 0;
};

}  // namespace zes::stream
