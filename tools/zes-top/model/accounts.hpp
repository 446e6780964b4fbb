#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/step_sum.hpp"
#include "zes-top/model/sample.hpp"

// Sums that start at 0 and never fall, and who is billed for them. docs/billing.md has the rules.
namespace zes::top {

inline constexpr std::chrono::minutes departed_owner_life{15};
inline constexpr std::size_t most_departed_owners =
    512;  // of all devices together; as many clients
// How long an owner may be out of sight and still be billed for that time when it is back.
inline constexpr std::chrono::seconds unknown_owner_grace{60};

using ClassTimes = std::map<EngineClass, std::uint64_t>;  // microseconds
using MeterId = std::pair<std::uint32_t, EnergyScope>;    // tile and scope

// What is known of a device at one moment.
struct DeviceTotals {
  Result<std::vector<std::uint64_t>> busy_us;  // [engine]
  Result<FunctionTimes> function_busy_us;
  Result<FunctionTimes> entitled_us;  // empty without VFs
  std::map<Owner, ClassTimes> owner_busy_us;
  Result<std::map<Owner, ClassTimes>> client_busy_us;  // by the owners of processes
  ClassTimes unexplained_us;  // the engines' time beyond that of all clients
  std::map<MeterId, std::uint64_t> energy_uj;
};

class Accounts {
 public:
  // An outline will do.
  void post(const Sample& sample, Time now);

  // One for each device of `sample`, which is the latest.
  std::vector<DeviceTotals> totals(const Sample& sample) const;

 private:
  // Microseconds, for the classes that have been counted. It allocates nothing.
  using ClassSums = std::array<std::optional<std::uint64_t>, engine_classes.size()>;

  struct EngineSums {
    StepSum busy;
    std::vector<StepSum> function_busy;
    std::vector<StepSum> entitled;
  };

  struct Meter {
    StepSum sum;
    Clock::duration still{};  // for how long it has not moved
    bool is_read = false;     // in the latest sample
  };

  // The latest owner that a function was seen to have.
  struct Tenure {
    Owner owner;
    Time seen;
    ClassSums held_us;  // used since then
  };

  struct Bill {
    ClassSums busy_us;
    Time seen;
  };

  using Bills = std::map<Owner, Bill>;

  struct Process {
    std::uint64_t since_us = 0;
    std::array<StepSum, engine_classes.size()> busy;
  };

  struct Device {
    void restart();

    std::uint64_t series = 0;
    std::map<EngineId, EngineSums> engines;
    std::map<MeterId, Meter> meters;
    std::map<std::uint32_t, Tenure> tenures;  // by function
    Bills bills;
    std::map<std::uint32_t, Process> processes;  // by pid
    Bills client_bills;
    ClassTimes clients_us;  // of all, while the engines were counted too
    ClassTimes unexplained_us;
  };

  void add(Device& device, const DeviceSample& sample, const CardState& card, Time now) const;
  static void add_energy(Device& device, const Sample& sample, const DeviceSample& card);
  void bill(Device& device, const FunctionIdentity& function, const ClassSums& used_us,
            Time now) const;
  static void bill_clients(Device& device, const CardState& card, Time now);
  static void add_unexplained(Device& device);
  static DeviceTotals totals_of(const Device& device, const DeviceSample& sample,
                                const CardState& card);
  void expire(Bills Device::*bills, Time now);

  std::map<PciAddress, Device> devices_;
  Time previous_;  // of the sample before this one
};

}  // namespace zes::top
