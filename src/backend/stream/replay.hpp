#pragma once

#include <functional>
#include <memory>

#include "backend/backend.hpp"
#include "backend/stream/feed.hpp"
#include "snapshot/recording.hpp"

namespace zes::stream {

// Plays a recording, whose descriptor must not block, at the pace of `clock` from the first call
// on. It fails at once for a file that has no snapshot to start with.
Result<std::unique_ptr<Feed>> play(Recording recording, std::function<Time()> clock = Clock::now);

// replay:FILE
Result<std::unique_ptr<Backend>> open_replay(const BackendSettings& settings);

}  // namespace zes::stream
