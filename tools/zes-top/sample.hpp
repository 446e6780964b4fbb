#pragma once

#include <chrono>
#include <cstdint>
#include <map>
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

// For each class that the kernel counts, the mean over its engines.
using ClassShares = std::map<EngineClass, Share>;

struct BusyTime {
  std::uint64_t busy_us = 0;
  std::uint64_t timestamp_us = 0;
};

Share share_between(BusyTime before, BusyTime after);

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

struct ProcessSample {
  std::uint32_t pid = 0;
  std::string name;
  std::optional<std::uint64_t> memory_bytes;
  ClassShares busy;
};

// Stands in for engine counters that cannot be read: a lower bound, from the visible processes.
struct PartialSum {
  ClassShares busy;
  Error cause;
};

// Numbered as zes_shim_state_t.
enum class DeviceState : std::uint8_t { observed, asleep, unobserved, lost };

std::string_view state_name(DeviceState state);

struct DeviceSample {
  DeviceIdentity identity;
  std::optional<Error> problem;  // why its engines or VFs could not be listed
  std::vector<Share> busy;       // for each engine, all functions together
  std::vector<FunctionSample> functions;
  Result<std::vector<ProcessSample>> processes;  // by pid
  std::optional<PartialSum> partial;
  std::string source;  // of `busy`, or else of `partial`; empty if there is neither
  DeviceState state = DeviceState::observed;  // at the end of the interval
};

struct Sample {
  std::chrono::system_clock::time_point time;  // the end of the interval
  std::chrono::microseconds interval{};        // as measured
  std::string backend;
  bool simulated = false;
  std::vector<DeviceSample> devices;
};

// Whether it tells anything of how busy any device was. A sum over no process does not.
bool has_value(const Sample& sample);

}  // namespace zes::top
