#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "zes-top/model/device_track.hpp"
#include "zes-top/model/sample.hpp"
#include "zes-top/source/device_choice.hpp"
#include "zes-top/source/device_reader.hpp"
#include "zes-top/source/owner_map.hpp"
#include "zes-top/source/sysman.hpp"

namespace zes::top {

// The one source of samples. It neither sleeps nor prints: the caller sets the pace.
class Sampler {
 public:
  // `sysman` must outlive the sampler.
  explicit Sampler(const Sysman& sysman, Extras extras = {}, OwnerMap owners = {})
      : sysman_{sysman}, extras_{extras}, owners_{std::move(owners)} {}

  // Begins the first interval. Fails if there is no such device, or none with engine data or
  // processes.
  // Without a choice, devices that appear later join in. One that goes stays, as lost.
  Result<> start(const std::optional<DeviceChoice>& choice);

  // As `start`, but a relay or a replay may have nothing yet. The samples then say why.
  Result<> start_patiently(const std::optional<DeviceChoice>& choice);

  // In place of `start`, for a caller that waits for data. It fails only if there is no such
  // device, and may then be tried again. The first sample after it has no shares and no interval.
  Result<> choose(const std::optional<DeviceChoice>& choice);

  // Ends the interval and begins the next.
  Sample next();

  // Whether the latest sample came before the second snapshot of a relay or a replay.
  bool awaits_snapshot() const;

  // The running totals behind each device of the latest sample. They last until the next one.
  std::vector<const DeviceReading*> readings() const;

  // In place of `start`: the devices with their functions and owners alone. It opens no counter.
  Result<Sample> list(const std::optional<DeviceChoice>& choice);

 private:
  struct Watched {
    DeviceReader reader;
    DeviceTrack track;
  };

  void discover();
  std::vector<DeviceReading> read_all();
  Result<> check_for_data(const Sample& sample) const;

  const Sysman& sysman_;
  Extras extras_;
  OwnerMap owners_;
  std::map<PciAddress, Watched> devices_;
  std::optional<PciAddress> chosen_;
  bool awaits_device_ = false;
  std::optional<DeviceChoice> awaited_;
  std::chrono::steady_clock::time_point interval_start_;
  std::chrono::steady_clock::time_point discovery_due_;
};

// What happened between two readings. `before` is empty for a device that is new.
DeviceSample sample_between(const std::optional<DeviceReading>& before, const DeviceReading& after);

// Why each device of a sample that has no value lacks one.
Error explain_no_value(const Sample& sample);

}  // namespace zes::top
