#include "backend/stream/feed.hpp"

namespace zes::stream {

std::uint64_t SharedFeed::poll() {
  const std::scoped_lock lock{mutex_};
  if (Clock::now() >= poll_due_) {
    take(feed_->current());
    poll_due_ = Clock::now() + poll_period_;
  }
  return changes_;
}

void SharedFeed::await_first() {
  const std::scoped_lock lock{mutex_};
  take(state_.snapshot ? feed_->current() : feed_->first());
}

SharedFeed::State SharedFeed::state() const {
  const std::scoped_lock lock{mutex_};
  return state_;
}

void SharedFeed::take(Result<std::shared_ptr<const Snapshot>> answer) {
  if (answer) {
    if (state_.problem || *answer != state_.snapshot) ++changes_;
    state_ = {std::move(*answer), std::nullopt};
  } else if (!state_.problem || state_.problem->reason != answer.error().reason) {
    ++changes_;
    state_.problem = std::move(answer.error());
  }
}

}  // namespace zes::stream
