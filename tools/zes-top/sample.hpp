#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "support/engine_id.hpp"
#include "support/error.hpp"
#include "support/pci_address.hpp"

// What happened during one interval: all that a view gets. Every text in it is printable.
namespace zes::top {

// The part of an engine's time that was used, from 0 to 1, or why that is unknown (N9).
using Share = Result<double>;

struct FunctionOwner {
  std::string kind;  // "vm"
  std::string name;
};

struct FunctionIdentity {
  std::uint32_t number = 0;  // 0 is the PF
  std::optional<PciAddress> address;
  std::optional<FunctionOwner> owner;
};

struct DeviceIdentity {
  PciAddress address;
  std::string name;
  std::string driver;
  std::vector<EngineId> engines;  // the physical ones, sorted
};

struct FunctionSample {
  FunctionIdentity identity;
  std::vector<Share> busy;  // for each engine
};

struct DeviceSample {
  DeviceIdentity identity;
  std::optional<Error> problem;  // why its engines or VFs could not be listed
  std::vector<Share> busy;       // for each engine, all functions together
  std::vector<FunctionSample> functions;
};

struct Sample {
  std::chrono::system_clock::time_point time;  // the end of the interval
  std::chrono::microseconds interval{};        // as measured
  std::string backend;
  bool simulated = false;
  std::vector<DeviceSample> devices;
};

}  // namespace zes::top
