#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "zes-top/model/sample.hpp"
#include "zes-top/source/device_reader.hpp"

// Sums that start at 0 and never fall, and who is billed for them. docs/billing.md has the rules.
namespace zes::top {

inline constexpr std::chrono::minutes departed_owner_life{15};
inline constexpr std::size_t most_departed_owners = 512;  // of all devices together
// How long an owner may be out of sight and still be billed for that time when it is back.
inline constexpr std::chrono::seconds unknown_owner_grace{60};

using ClassTimes = std::map<EngineClass, std::uint64_t>;    // microseconds
using TimeTable = std::vector<std::vector<std::uint64_t>>;  // microseconds, [engine][function]
using MeterId = std::pair<std::uint32_t, EnergyScope>;      // tile and scope

// What is known of a device at one moment.
struct DeviceTotals {
  Result<std::vector<std::uint64_t>> busy_us;  // [engine]
  Result<TimeTable> function_busy_us;
  Result<TimeTable> entitled_us;  // empty without VFs
  std::map<Owner, ClassTimes> owner_busy_us;
  std::map<MeterId, std::uint64_t> energy_uj;
};

class Accounts {
 public:
  using Time = std::chrono::steady_clock::time_point;

  // `readings` and the result have one element for each device of `sample`, which names the owners.
  std::vector<DeviceTotals> update(const Sample& sample,
                                   std::span<const DeviceReading* const> readings, Time now);

 private:
  // Adds up the steps of one of the driver's running totals.
  struct Sum {
    // Gives the step. The first value, and the first of another card, is only a starting point.
    std::uint64_t advance(std::uint64_t value, std::uint64_t card);

    std::uint64_t total = 0;
    std::uint64_t last = 0;
    std::uint64_t last_card = 0;
  };

  struct EngineSums {
    Sum busy;
    std::vector<Sum> function_busy;
    std::vector<Sum> entitled;
  };

  // The latest owner that a function was seen to have.
  struct Tenure {
    Owner owner;
    Time seen;
    ClassTimes held_us;  // used since then
  };

  struct Bill {
    ClassTimes busy_us;
    Time seen;
  };

  struct Device {
    zes_device_handle_t handle = nullptr;
    std::uint64_t card = 1;  // rises when another card takes the address
    std::map<EngineId, EngineSums> engines;
    std::map<MeterId, Sum> meters;
    std::map<std::uint32_t, Tenure> tenures;  // by function
    std::map<Owner, Bill> bills;
  };

  DeviceTotals add(Device& device, const DeviceSample& sample, const DeviceReading& reading,
                   Time now) const;
  void bill(Device& device, const FunctionIdentity& function, const ClassTimes& used_us,
            Time now) const;
  void expire(Time now);

  std::map<PciAddress, Device> devices_;
  Time previous_;  // of the update before this one
};

}  // namespace zes::top
