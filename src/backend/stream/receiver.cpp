#include "backend/stream/receiver.hpp"

namespace zes::stream {

std::uint64_t Receiver::poll() {
  const std::scoped_lock lock{mutex_};
  take(feed_->current());
  return changes_;
}

void Receiver::await_first() {
  const std::scoped_lock lock{mutex_};
  take(news_.snapshot ? feed_->current() : feed_->first());
}

Receiver::News Receiver::news() const {
  const std::scoped_lock lock{mutex_};
  return news_;
}

void Receiver::take(Result<std::shared_ptr<const Snapshot>> answer) {
  if (answer) {
    if (news_.problem || *answer != news_.snapshot) ++changes_;
    news_ = {std::move(*answer), std::nullopt};
  } else if (!news_.problem || news_.problem->reason != answer.error().reason) {
    ++changes_;
    news_.problem = std::move(answer.error());
  }
}

}  // namespace zes::stream
