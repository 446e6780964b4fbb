#pragma once

#include <memory>
#include <string>

#include "backend/relay/relay_clock.hpp"
#include "backend/stream/feed.hpp"

namespace zes::relay {

// The newest line of the file, socket or port at `path`, for as long as it is fresh.
//
// A call waits in one case: it is the first, or the first after a pause, and a socket or port has
// only old lines. It then waits for a new one, no longer than a line stays fresh and 5 s at most.
std::unique_ptr<stream::Feed> make_feed(
    std::string path, std::shared_ptr<RelayClock> clock = std::make_shared<RelayClock>());

}  // namespace zes::relay
