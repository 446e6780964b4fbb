#pragma once

#include <optional>
#include <utility>

#include "zes-top/model/sampler.hpp"
#include "zes-top/source/owner_map.hpp"

namespace zes::top {

// Where samples come from. Sources differ only in how they get snapshots. None sleeps or prints.
class Source {
 public:
  explicit Source(OwnerMap owners) : owners_{std::move(owners)} {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  // Ends the interval and begins the next. It gives nothing at the end of a recording.
  Result<std::optional<Sample>> next() {
    return read().map([&](std::optional<Snapshot>&& snapshot) {
      return snapshot ? std::optional{sample_of(std::move(*snapshot))} : std::nullopt;
    });
  }

  void set_max_wait(std::chrono::milliseconds max_wait) { sampler_.set_max_wait(max_wait); }
  void give_outlines() { sampler_.give_outlines(); }

 protected:
  virtual Result<std::optional<Snapshot>> read() = 0;

  Sample sample_of(Snapshot snapshot) {
    owners_.apply(snapshot);
    auto sample = sampler_.add(std::move(snapshot));
    for (auto& device : sample.devices) {
      // A card that cannot list its functions still has a row for the PF.
      auto& pf = device.functions.front().identity;
      if (!pf.owner) pf.owner = owners_.find(pf.address);
    }
    sample.map_problem = owners_.problem();
    return sample;
  }

  OwnerMap owners_;
  Sampler sampler_;
};

}  // namespace zes::top
