#pragma once

#include <memory>
#include <string>

#include "backend/backend.hpp"
#include "backend/stream/feed.hpp"

namespace zes::stream {

// The cards of a feed's snapshots, which must be as `decode` gives them. Until there is a first
// one, the feed's error is the reason for finding no card. The cards ask the feed at most once in
// `poll_period`.
std::unique_ptr<Backend> make_backend(std::string name, std::unique_ptr<Feed> feed,
                                      Clock::duration poll_period = {});

}  // namespace zes::stream
