#include "zes-top/model/device_track.hpp"

#include <utility>

#include "zes-top/source/sampler.hpp"

namespace zes::top {
namespace {

std::optional<std::uint64_t> moment_of(const DeviceReading& reading) {
  if (reading.totals && !reading.totals->empty()) {
    return reading.totals->front().timestamp + reading.unobserved_us;
  }
  if (reading.processes && !reading.processes->empty()) {
    return reading.processes->front().timestamp_us;
  }
  return std::nullopt;
}

bool stands_still(const DeviceReading& before, const DeviceReading& after) {
  return moment_of(after) && moment_of(after) == moment_of(before) &&
         before.totals.has_value() == after.totals.has_value();
}

}  // namespace

bool is_second_hand(std::string_view backend) { return backend == "relay" || backend == "replay"; }

DeviceSample DeviceTrack::advance(DeviceReading reading, bool second_hand) {
  const bool repeats = second_hand && last_ && stands_still(*last_, reading);
  const bool has_start = start_ && start_->totals.has_value() == reading.totals.has_value();
  awaits_snapshot_ = repeats && !has_start;
  auto sample = sample_between(repeats && has_start ? start_ : last_, reading);
  if (awaits_snapshot_) {
    const auto explain = [](std::vector<Share>& shares) {
      for (auto& share : shares) {
        if (!share && share.error().cause != Cause::unavailable) continue;
        share = fail(Cause::unavailable, "waiting for the next snapshot");
      }
    };
    explain(sample.busy);
    for (auto& function : sample.functions) explain(function.busy);
  }
  if (second_hand && !repeats) start_ = std::move(last_);
  last_ = std::move(reading);
  return sample;
}

}  // namespace zes::top
