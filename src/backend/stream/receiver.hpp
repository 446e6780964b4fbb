#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>

#include "backend/stream/feed.hpp"
#include "support/clock.hpp"

namespace zes::stream {

// Shares one feed among a backend's cards and their threads.
class Receiver {
 public:
  struct News {
    std::shared_ptr<const Snapshot> snapshot;  // the latest, even if stale; null before the first
    std::optional<Error> problem;              // why it does not hold now
  };

  explicit Receiver(std::unique_ptr<Feed> feed) : feed_{std::move(feed)} {}

  // Asks the feed. The number moves whenever `news` does.
  std::uint64_t poll();

  // As `poll`, but until there is a first snapshot the feed may wait for it.
  void await_first();

  // As of the latest poll.
  News news() const;

 private:
  void take(Result<std::shared_ptr<const Snapshot>> answer);

  mutable std::mutex mutex_;
  std::unique_ptr<Feed> feed_;
  News news_;
  std::uint64_t changes_ = 0;
};

}  // namespace zes::stream
