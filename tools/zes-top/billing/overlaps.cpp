#include "zes-top/billing/overlaps.hpp"

#include <functional>
#include <iterator>

namespace zes::top {
namespace {

using Points = std::vector<Fingerprint>;

// Readings this close count as simultaneous, and may differ by the work of that time.
constexpr std::chrono::milliseconds same_moment{5};
constexpr double slack_us = 30'000;

// The last point by `time` and the first from it on. `points` must span it.
std::pair<Fingerprint, Fingerprint> around(const Points& points, WallTime time) {
  const auto next = std::ranges::lower_bound(points, time - same_moment, {}, &Fingerprint::time);
  return {next->time <= time + same_moment ? *next : *std::prev(next), *next};
}

// The work between two of one trace's points lies between that of the other's points just inside
// and just outside.
bool fits(const Fingerprint& from, const Fingerprint& to, const Points& other) {
  const auto [before_from, after_from] = around(other, from.time);
  const auto [before_to, after_to] = around(other, to.time);
  const double work_us = to.work_us - from.work_us;
  const double slack = slack_us + work_us / 100;
  return (to.owners == before_to.owners || to.owners == after_to.owners) &&
         work_us >= before_to.work_us - after_from.work_us - slack &&
         work_us <= after_to.work_us - before_from.work_us + slack;
}

// A reset or a change of owners may spoil a few steps.
bool follows(Points one, const Points& other) {
  if (other.empty()) return true;
  std::erase_if(one, [&](const Fingerprint& point) {
    return point.time < other.front().time - same_moment ||
           point.time > other.back().time + same_moment;
  });
  for (std::size_t stride = 1; stride <= one.size(); stride *= 4) {
    std::size_t steps = 0;
    std::size_t misfits = 0;
    for (std::size_t end = std::min(stride, one.size() - 1); end < one.size();
         end += stride, ++steps) {
      misfits += fits(one[end - std::min(end, stride)], one[end], other) ? 0 : 1;
    }
    if (misfits * 4 > steps) return false;
  }
  return true;
}

}  // namespace

Fingerprint fingerprint_of(const CardState& card, WallTime time) {
  Fingerprint print{time};
  const auto weigh = [&](const std::vector<std::uint64_t>& row, std::size_t place) {
    for (const auto busy_us : row) {
      print.work_us +=
          static_cast<double>(busy_us) * (1 + static_cast<double>(place++ * 7 % 16) / 8);
    }
  };
  if (check_readable(card, true)) {
    for (std::size_t engine = 0; const auto& row : *card.totals->function_busy_us)
      weigh(row, 3 * engine++);
  } else if (card.totals) {
    weigh(card.totals->busy_us, 0);
  }
  if (!card.functions) return print;
  for (const auto& function : *card.functions) {
    const auto owner = function.owner.value_or(std::nullopt).value_or(Owner{});
    print.owners = print.owners * 31 + std::hash<std::string>{}(owner.name);
  }
  return print;
}

void Trace::add(const Fingerprint& print) {
  latest_ = print;
  if (count_++ % stride_ != 0) return;
  points_.push_back(print);
  if (points_.size() <= most_points) return;
  std::size_t index = 0;
  std::erase_if(points_, [&](const Fingerprint& /*point*/) { return index++ % 2 != 0; });
  stride_ *= 2;
}

Points Trace::points(std::size_t most) const {
  Points kept;
  for (std::size_t index = 0; index < points_.size(); index += 1 + points_.size() / (most + 1)) {
    kept.push_back(points_[index]);
  }
  if (!kept.empty() && kept.back() != latest_) kept.push_back(latest_);
  std::ranges::stable_sort(kept, {}, &Fingerprint::time);
  return kept;
}

bool agree(const Points& one, const Points& other) {
  return follows(one, other) && follows(other, one);
}

// The first piece that ends after `time`.
Claims::Pieces::const_iterator Claims::first_after(WallTime time) const {
  const auto next = pieces_.upper_bound(time);
  return next != pieces_.begin() && std::prev(next)->second.until > time ? std::prev(next) : next;
}

void Claims::take(Window span, const std::string& stream) {
  if (span.since >= span.until) return;
  const auto next = pieces_.upper_bound(span.since);
  auto* last = next == pieces_.begin() ? nullptr : &std::prev(next)->second;
  if (last != nullptr && last->until == span.since && last->stream == stream) {
    last->until = span.until;
  } else {
    pieces_[span.since] = {span.until, stream};
  }
}

// A stream meets its own pieces again after the clock was set back.
double Claims::claim(Window span, const std::string& stream) {
  WallTime::duration others{};
  auto from = span.since;
  for (auto piece = first_after(from); piece != pieces_.end() && piece->first < span.until;
       ++piece) {
    take({from, piece->first}, stream);
    from = std::min(piece->second.until, span.until);
    if (piece->second.stream != stream) others += from - std::max(piece->first, span.since);
  }
  take({from, span.until}, stream);
  return others.count() == 0
             ? 1
             : 1 - std::chrono::duration<double>{others} / (span.until - span.since);
}

bool Claims::is_free(Window span, const std::string& stream) const {
  return std::all_of(first_after(span.since),
                     pieces_.lower_bound(std::max(span.until, span.since + WallTime::duration{1})),
                     [&](const auto& piece) { return piece.second.stream == stream; });
}

bool Claims::overlaps(const Claims& other) const {
  return std::ranges::any_of(pieces_, [&](const auto& piece) {
    const auto theirs = other.first_after(piece.first);
    return theirs != other.pieces_.end() && theirs->first < piece.second.until;
  });
}

}  // namespace zes::top
