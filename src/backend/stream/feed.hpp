#pragma once

#include <memory>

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

}  // namespace zes::stream
