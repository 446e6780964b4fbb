#pragma once

#include <map>
#include <optional>
#include <vector>

#include "snapshot/recording.hpp"
#include "zes-top/cli/options.hpp"
#include "zes-top/model/device_track.hpp"
#include "zes-top/source/owner_map.hpp"

namespace zes::top {

using WallTime = Recording::WallTime;

// A recording's samples, made as the sampler made the live ones. It holds one snapshot at a time.
class Playback {
 public:
  static Result<Playback> open(const RecordingChoice& choice);

  // A sample for each snapshot, and nothing at the end. The first of a stream, or after a seek,
  // only begins an interval, and has one of 0.
  Result<std::optional<Sample>> next();

  // The same, without those.
  Result<std::optional<Sample>> next_interval();

  // As Sampler::readings.
  std::vector<const DeviceReading*> readings() const;

  // The interval that the latest snapshot was meant to have.
  std::chrono::milliseconds beat() const { return beat_; }

  const Recording& file() const { return file_; }

  // Goes to about `lead` intervals before the last one that ends by `time`.
  Result<> seek(WallTime time, int lead);

  // Writes one warning to stderr, if lines were passed over.
  void warn_of_damage() const;

  // For a recording that ended before it gave an interval.
  Error too_short() const;

 private:
  struct Card {
    std::uint64_t generation = 0;
    zes_device_handle_t handle = nullptr;
    DeviceTrack track;
  };

  Playback(Recording file, std::optional<DeviceChoice> wanted, OwnerMap owners);

  bool choose(const Snapshot& snapshot);
  Sample sample_of(const Snapshot& snapshot);

  Recording file_;
  std::optional<DeviceChoice> wanted_;
  std::optional<PciAddress> chosen_;
  OwnerMap owners_;
  std::optional<std::string> stream_;
  std::chrono::microseconds elapsed_{};
  std::chrono::milliseconds beat_{};
  std::map<PciAddress, Card> cards_;  // of the latest snapshot
  std::uintptr_t handles_ = 0;
  bool has_sought_ = false;
};

}  // namespace zes::top
