#pragma once

#include <map>
#include <memory>

#include "zes-top/model/sample.hpp"

namespace zes::top {

// What happened to a card between two snapshots. `before` is null for one that is new.
DeviceSample sample_between(const CardState* before, const CardState& after, bool simulated = false,
                            std::chrono::milliseconds max_wait = default_max_wait);

// Whether the totals of `after` go on from those of `before`. The library promises that nothing
// falls (N5), but a file may have been edited.
bool can_follow(const CardState& before, const CardState& after);

// Completes an outline, which lacks shares, waits, marks and processes.
Sample with_shares(Sample sample);

// Makes a sample of each snapshot and the one before it.
class Sampler {
 public:
  // The first of a stream only begins an interval: it has no shares, and an interval of 0.
  Sample add(Snapshot next);

  // The next snapshot does not follow on the last.
  void restart() { latest_.reset(); }

  void set_max_wait(std::chrono::milliseconds max_wait) { max_wait_ = max_wait; }

  // For a program that shows few of its samples, or none.
  void give_outlines() { outlines_only_ = true; }

 private:
  struct Track {
    std::uint64_t series = 0;
    std::shared_ptr<const CardState> last;
    // Of the latest interval that had a length, if the snapshots are second-hand.
    std::shared_ptr<const CardState> start;
  };

  DeviceSample advance(Track& track, std::shared_ptr<const CardState> card,
                       const Snapshot& snapshot) const;

  std::shared_ptr<const Snapshot> latest_;
  std::map<PciAddress, Track> tracks_;  // of the cards in `latest_`
  std::uint64_t series_count_ = 0;
  bool outlines_only_ = false;
  std::chrono::milliseconds max_wait_ = default_max_wait;
};

}  // namespace zes::top
