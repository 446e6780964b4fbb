#pragma once

#include <chrono>
#include <map>
#include <span>

#include "snapshot/snapshot.hpp"
#include "zes-top/source/device_reader.hpp"

namespace zes::top {

// Turns a sampler's readings into the snapshots of one stream.
class SnapshotMaker {
 public:
  explicit SnapshotMaker(std::chrono::milliseconds interval);

  // `readings` has one element for each device of `sample`, which names the owners.
  Snapshot make(const Sample& sample, std::span<const DeviceReading* const> readings);

 private:
  struct Occupant {
    zes_device_handle_t handle = nullptr;
    std::uint64_t generation = 0;
  };

  std::string stream_;
  std::chrono::milliseconds interval_;
  std::optional<std::chrono::steady_clock::time_point> begun_;
  std::map<PciAddress, Occupant> occupants_;
};

}  // namespace zes::top
