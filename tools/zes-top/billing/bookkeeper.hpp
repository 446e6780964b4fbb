#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "zes-top/billing/card_meter.hpp"
#include "zes-top/billing/overlaps.hpp"

namespace zes::top {

using SharedSnapshot = std::shared_ptr<const Snapshot>;

// All that a report needs of a run of one stream's snapshots in which the clock never goes back.
struct Digest {
  SharedSnapshot first;
  SharedSnapshot last;
  Sums sums;
  std::map<PciAddress, std::vector<Fingerprint>> traces;  // if it names no host
};

// Whether no other file is likely to have snapshots between the two.
inline bool are_adjacent(const Snapshot& before, const Snapshot& after) {
  return after.elapsed - before.elapsed <= before.interval * 3 / 2;
}

// Sums up snapshots that come in any order, and bills each moment of a card once. An interval
// belongs to the period that holds its middle, so that adjacent periods add up to the whole.
class Bookkeeper {
 public:
  explicit Bookkeeper(Billed billed, Window window = {}, Split split = Split::none)
      : billed_{billed}, window_{window}, split_{split} {}

  // A long gap in a stream is billed only if one file has both of its ends, or if the later file
  // says that it holds all of the stream from `holds_from` on.
  void begin_file(std::chrono::microseconds holds_from = std::chrono::microseconds::max()) {
    previous_.reset();
    holds_from_ = holds_from;
  }

  void add(const SharedSnapshot& snapshot);

  // False if it crosses the edge of a period or overlaps what is known: its snapshots are then
  // needed.
  bool add(const Digest& digest);

  // Each period's sums, by its start. It fails if overlapping streams cannot be told apart.
  Result<std::map<WallTime, Sums>> finish();

  // Of a bookkeeper without periods that got one such run, which began with `first`.
  Digest digest(SharedSnapshot first) const;

  // After `finish`: the time within streams that no file had.
  std::chrono::microseconds missing() const { return missing_; }

 private:
  // Snapshots of one stream whose intervals have all been billed.
  struct Run {
    SharedSnapshot first;
    SharedSnapshot last;
    std::map<PciAddress, CardMeter> meters;
    std::map<PciAddress, WallTime> measured_at;  // when each card last had data
    bool follows_in_file = false;                // on an earlier run
  };
  using Runs = std::map<std::chrono::microseconds, Run>;  // by their start

  Run start_run(const SharedSnapshot& first) const;
  void extend(Run& run, const SharedSnapshot& next);
  void join_next(Runs& runs, Runs::iterator run);
  bool has_data(const CardState& card) const;
  double claim(Run& run, const Snapshot& before, const CardState& card);
  bool can_take(const Digest& digest);
  Sums* sums_at(WallTime time);
  Result<> check_nameless() const;

  Billed billed_;
  Window window_;
  Split split_;
  Window period_{WallTime::max(), WallTime::min()};  // the latest that was asked for
  std::map<WallTime, Sums> periods_;
  std::map<std::pair<std::string, std::string>, Runs> streams_;  // by host and id
  std::map<CardKey, Claims> claims_;
  std::map<CardKey, Claims> reservations_;                     // which need no counters
  std::map<PciAddress, std::map<std::string, Trace>> traces_;  // of streams that name no host
  std::optional<Error> clash_;
  SharedSnapshot previous_;  // in this file
  std::chrono::microseconds holds_from_ = std::chrono::microseconds::max();
  std::chrono::microseconds missing_{};
};

}  // namespace zes::top
