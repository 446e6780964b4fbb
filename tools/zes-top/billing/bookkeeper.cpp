#include "zes-top/billing/bookkeeper.hpp"

#include <iterator>
#include <utility>

#include <fmt/core.h>

#include "zes-top/model/accounts.hpp"

namespace zes::top {
namespace {

// Beyond this, gaps are closed at once, so that a file with many takes no more memory.
constexpr std::size_t most_open_runs = 64;

const CardState* find_card(const Snapshot& snapshot, const PciAddress& address) {
  const auto found = std::ranges::find(snapshot.cards, address,
                                       [](const CardState& card) { return card.info.address; });
  return found == snapshot.cards.end() ? nullptr : &*found;
}

// The clock time of an interval, also if the clock was set during it.
Window span_of(const Snapshot& before, const Snapshot& after) {
  const auto start = after.time - (after.elapsed - before.elapsed);
  return {std::chrono::abs(start - before.time) < std::chrono::seconds{1} ? before.time : start,
          after.time};
}

Error clash(const PciAddress& address, std::string_view how) {
  return {Cause::invalid,
          fmt::format("two recordings of {} overlap in time, and {}, so they may be of two hosts",
                      address.str(), how),
          "report them one by one, or name their hosts with zes-top import --history DIR --host "
          "NAME FILE"};
}

bool look_alike(const Snapshot& one, const Snapshot& other) {
  const auto print = [&](const CardState& card) { return fingerprint_of(card, one.time); };
  return one.time == other.time && std::ranges::equal(one.cards, other.cards, {}, print, print);
}

}  // namespace

// Null outside the window.
Sums* Bookkeeper::sums_at(WallTime time) {
  if (!window_.contains(time)) return nullptr;
  if (!period_.contains(time)) period_ = period_of(time, split_);
  return &periods_[period_.since];
}

Bookkeeper::Run Bookkeeper::start_run(const SharedSnapshot& first) const {
  Run run{first, first};
  for (const auto& card : first->cards) {
    CardSums none;
    run.meters[card.info.address].add({.after = card}, billed_, none);
    if (has_data(card)) run.measured_at[card.info.address] = first->time;
  }
  return run;
}

bool Bookkeeper::has_data(const CardState& card) const {
  return card.totals || (billed_ == Billed::clients && card.processes);
}

// Gives the part of the card's latest step that `run` may bill. Nothing tells when the work of a
// step across a gap was done, so such a step counts only if no other stream has any of its time.
double Bookkeeper::claim(Run& run, const Snapshot& before, const CardState& card) {
  const auto& address = card.info.address;
  if (!has_data(card)) return 1;
  const auto known = run.measured_at.find(address);
  if (known == run.measured_at.end()) {
    run.measured_at[address] = run.last->time;
    return 1;
  }
  auto span = span_of(before, *run.last);
  const auto since = std::exchange(known->second, span.until);
  const bool is_gap = since != before.time || !are_adjacent(before, *run.last);
  if (since != before.time) span.since = std::min(span.since, since);
  auto& claims = claims_[{before.host, address}];
  return is_gap && !claims.is_free(span, before.stream) ? 0 : claims.claim(span, before.stream);
}

void Bookkeeper::extend(Run& run, const SharedSnapshot& next) {
  const auto before = std::exchange(run.last, next);
  const auto length = next->elapsed - before->elapsed;
  const auto span = span_of(*before, *next);
  const auto by_clock = std::clamp<WallTime::duration>(next->time - before->time, {}, length);
  auto* sums = sums_at(next->time - by_clock / 2);
  if (sums != nullptr) {
    if (sums->backend.empty()) sums->backend = next->backend;
    sums->simulated |= next->simulated;
    sums->streams[next->host + ' ' + next->stream].add(
        {std::min(span.since, next->time), next->time, static_cast<std::uint64_t>(length.count())});
  }
  for (const auto& card : next->cards) {
    const CardKey key{next->host, card.info.address};
    const auto* earlier = find_card(*before, key.second);
    const bool lists_vfs = earlier != nullptr && earlier->functions;
    const double reserved_part = lists_vfs ? reservations_[key].claim(span, next->stream) : 0;
    CardSums outside;
    run.meters[key.second].add({earlier, card, length, claim(run, *before, card), reserved_part},
                               billed_, sums != nullptr ? sums->cards[key] : outside);
  }
}

void Bookkeeper::join_next(Runs& runs, Runs::iterator run) {
  auto next = std::move(runs.extract(std::next(run)).mapped());
  extend(run->second, next.first);
  if (next.last == next.first) return;
  run->second.last = std::move(next.last);
  run->second.meters = std::move(next.meters);
  run->second.measured_at = std::move(next.measured_at);
}

void Bookkeeper::add(const SharedSnapshot& snapshot) {
  const auto previous = std::exchange(previous_, snapshot);
  auto& runs = streams_[{snapshot->host, snapshot->stream}];
  auto run = runs.upper_bound(snapshot->elapsed);
  const auto* earlier = run == runs.begin() ? nullptr : &(--run)->second;
  if (earlier != nullptr && snapshot->elapsed <= earlier->last->elapsed) {
    const auto& twin = snapshot->elapsed == run->first ? *earlier->first : *earlier->last;
    if (twin.elapsed == snapshot->elapsed && !twin.cards.empty() && !look_alike(twin, *snapshot)) {
      clash_ =
          clash(twin.cards.front().info.address, "differ although their stream's id is the same");
    }
    return;
  }
  for (const auto& card : snapshot->cards) {
    if (!snapshot->host.empty() || !card.totals) continue;
    traces_[card.info.address][snapshot->stream].add(fingerprint_of(card, snapshot->time));
  }
  const bool follows_in_file =
      earlier != nullptr && (previous ? previous->stream == snapshot->stream
                                      : earlier->last->elapsed.count() + 1 >= holds_from_.count());
  if (earlier != nullptr &&
      (are_adjacent(*earlier->last, *snapshot) ||
       (follows_in_file && (runs.size() >= most_open_runs ||
                            snapshot->elapsed - earlier->last->elapsed <= unknown_owner_grace)))) {
    extend(run->second, snapshot);
  } else {
    run = runs.emplace(snapshot->elapsed, start_run(snapshot)).first;
    run->second.follows_in_file = follows_in_file;
  }
  if (std::next(run) != runs.end() && are_adjacent(*snapshot, *std::next(run)->second.first)) {
    join_next(runs, run);
  }
}

bool Bookkeeper::can_take(const Digest& digest) {
  const auto& first = *digest.first;
  const auto& last = *digest.last;
  const Window span{first.time, last.time};
  const auto& runs = streams_[{first.host, first.stream}];
  const auto next = runs.upper_bound(last.elapsed);
  if (next != runs.begin() && std::prev(next)->second.last->elapsed >= first.elapsed) return false;
  const bool is_outside = span.until < window_.since || span.since >= window_.until;
  const bool is_inside = window_.contains(span.since) && window_.contains(span.until) &&
                         period_of(span.since, split_).contains(span.until);
  // A digest does not tell when a card had no data, and another stream may have had.
  const auto is_simple = [&](const auto& entry) {
    const auto& [key, card] = entry;
    const auto ends_well = [&](const Snapshot& end, const PciAddress& address) {
      const auto* state = find_card(end, address);
      return state != nullptr && has_data(*state);
    };
    const std::chrono::microseconds measured{
        std::max(card.of_engines.time_us, card.of_owners.time_us)};
    const bool is_whole = ends_well(first, key.second) && ends_well(last, key.second) &&
                          last.elapsed - first.elapsed - measured <= 5 * first.interval;
    return (is_whole || measured.count() == 0) && claims_[key].is_free(span, first.stream) &&
           reservations_[key].is_free(span, first.stream);
  };
  return (is_outside || is_inside) && std::ranges::all_of(digest.sums.cards, is_simple);
}

bool Bookkeeper::add(const Digest& digest) {
  if (!can_take(digest)) return false;
  const auto& [first, last, sums, traces] = digest;
  const Window span{first->time, last->time};
  add(first);
  if (last->elapsed == first->elapsed) return true;
  for (const auto& [key, card] : sums.cards) {
    if (card.of_engines.time_us + card.of_owners.time_us > 0)
      claims_[key].claim(span, first->stream);
    reservations_[key].claim(span, first->stream);
  }
  for (const auto& [address, points] : traces) {
    for (const auto& point : points) traces_[address][first->stream].add(point);
  }
  if (auto* period = sums_at(span.since)) period->add(sums);
  // A card without data keeps the counters that it had last.
  auto& run = std::prev(streams_[{first->host, first->stream}].upper_bound(first->elapsed))->second;
  auto fresh = start_run(last);
  run.last = last;
  for (const auto& [address, time] : fresh.measured_at) {
    run.meters[address] = std::move(fresh.meters[address]);
    run.measured_at[address] = time;
  }
  return true;
}

Digest Bookkeeper::digest(SharedSnapshot first) const {
  constexpr std::size_t most_points = 16;
  auto whole = *this;
  Digest digest{std::move(first), previous_};
  for (const auto& [start, sums] : whole.finish().value_or(periods_)) digest.sums = sums;
  for (const auto& [address, streams] : traces_) {
    digest.traces[address] = streams.begin()->second.points(most_points);
  }
  return digest;
}

Result<> Bookkeeper::check_nameless() const {
  for (const auto& [address, streams] : traces_) {
    std::vector<std::vector<Fingerprint>> seen;
    for (const auto& [stream, trace] : streams) {
      auto points = trace.points();
      const auto differs = [&](const auto& other) {
        const auto overlap = std::min(points.back().time, other.back().time) -
                             std::max(points.front().time, other.front().time);
        return overlap.count() > 0 && !agree(points, other);
      };
      if (std::ranges::any_of(seen, differs)) {
        return fail(clash(address, "name no host, and differ in their owners or their work"));
      }
      seen.push_back(std::move(points));
    }
    const auto nameless = claims_.find({"", address});
    for (const auto& [key, claims] : claims_) {
      if (key.first.empty() || key.second != address || nameless == claims_.end()) continue;
      if (claims.overlaps(nameless->second)) {
        return fail(clash(address, fmt::format("only one names its host ({})", key.first)));
      }
    }
  }
  return {};
}

Result<std::map<WallTime, Sums>> Bookkeeper::finish() {
  for (auto& [name, runs] : streams_) {
    for (auto run = runs.begin(); run != runs.end() && std::next(run) != runs.end();) {
      const auto& next = std::next(run)->second;
      const auto gap = next.first->elapsed - run->second.last->elapsed;
      if (next.follows_in_file || gap <= unknown_owner_grace ||
          are_adjacent(*run->second.last, *next.first)) {
        join_next(runs, run);
        continue;
      }
      if (next.first->time > window_.since && run->second.last->time < window_.until)
        missing_ += gap;
      ++run;
    }
  }
  if (clash_) return fail(*clash_);
  return check_nameless().map([&] { return periods_; });
}

}  // namespace zes::top
