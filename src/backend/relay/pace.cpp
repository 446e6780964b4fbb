#include "backend/relay/pace.hpp"

#include <algorithm>

namespace zes::relay {
namespace {

// Two machines' clocks differ in rate by less than one part in this many.
constexpr int drift_divisor = 1000;

constexpr std::chrono::hours longest_step{24 * 365};

}  // namespace

Span interval_of(const Snapshot& line) {
  using std::chrono::milliseconds;
  return std::clamp<milliseconds>(line.interval, milliseconds{1}, std::chrono::hours{24});
}

void Pace::looked(Uptime now, bool heard) {
  now_ = now;
  if (heard) {
    heard_at_ = now;
  } else if (now - heard_at_ > silence_) {
    silence_ = now - heard_at_;
    silence_end_ = now;
  }
}

std::optional<Uptime> Pace::date(const Snapshot& line) {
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

}  // namespace zes::relay
