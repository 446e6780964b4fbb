#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "backend/backend.hpp"
#include "zes-top/model/sample.hpp"
#include "zes-top/source/device_link.hpp"
#include "zes-top/source/function_reader.hpp"
#include "zes-top/source/sensor_reader.hpp"

namespace zes::top {

// The parts of a sample that cost extra. What a view does not show, it should not ask for.
struct Extras {
  bool sensors = true;
  bool profiles = true;
  bool entitlement = true;  // and with it the marks; it doubles the descriptors
  bool processes = true;
};

using EntitlementTable = std::vector<std::vector<zes_shim_entitlement_t>>;  // [engine][function]

// A device's running totals at one moment. Two of them make a DeviceSample.
struct DeviceReading {
  DeviceIdentity identity;
  std::optional<Error> problem;
  std::vector<FunctionIdentity> functions;                           // the PF, then each VF
  Result<std::vector<zes_engine_stats_t>> totals;                    // [engine]
  Result<std::vector<std::vector<zes_engine_stats_t>>> by_function;  // [engine][function]
  // The driver's count of them, on either side of reading the counters.
  std::uint64_t discontinuities_before = 0;
  std::uint64_t discontinuities_after = 0;
  std::uint64_t unobserved_us = 0;
  DeviceState state = DeviceState::observed;
  Result<std::vector<zes_shim_process_t>> processes;     // by pid
  std::string source;                                    // of `totals`, or else of `processes`
  std::optional<Result<EntitlementTable>> entitlements;  // none: not asked for, or no VFs
  std::vector<Profile> profiles;                         // for each function, or empty
  SensorStates sensors;
  std::optional<Error> owners_problem;
  zes_device_handle_t handle = nullptr;  // another card at the address has its own, and new totals
  CardInfo card;
  bool simulated = false;
};

// Whether the timestamp of a function stood still on an engine, while the engine's advanced (N1).
bool was_stuck(const DeviceReading& before, const DeviceReading& after, std::size_t engine,
               std::size_t function);

// Makes the Sysman calls for one device. What never changes is asked only once.
class DeviceReader {
 public:
  // `sysman` must outlive the reader.
  DeviceReader(const Sysman& sysman, zes_device_handle_t handle, const zes_pci_address_t& address,
               Extras extras = {});

  zes_device_handle_t handle() const { return link_.handle(); }

  // The PF and the enabled VFs, without owners. This opens no counter.
  Result<std::vector<FunctionIdentity>> functions() { return functions_.list(link_); }

  // The identity and the functions with their owners, and nothing else. This opens no counter.
  DeviceSample list();

  // Opens no entitlement counter, so that every card's activity has the first claim on descriptors.
  DeviceReading read();

  // Adds the entitlements to the latest reading, if it should have them and does not. During a
  // `shortage` of descriptors, that error stands in for them.
  void open_entitlements(DeviceReading& reading, const std::optional<Error>& shortage);

 private:
  void identify();
  Result<> list_engines();
  DeviceReading read_once();
  bool is_of_one_moment(const DeviceReading& reading) const;
  Result<std::vector<zes_engine_stats_t>> read_totals();
  Result<std::vector<std::vector<zes_engine_stats_t>>> read_functions(std::size_t count);
  Result<EntitlementTable> read_entitlements(std::size_t count);
  Result<std::vector<zes_shim_process_t>> read_processes();
  const std::string& source(zes_shim_topic_t topic);
  zes_shim_device_t shim_device() const;

  DeviceLink link_;
  Extras extras_;
  FunctionReader functions_;
  SensorReader sensors_;
  DeviceIdentity identity_;
  CardInfo card_;
  std::vector<zes_engine_handle_t> engines_;
  std::map<zes_shim_topic_t, std::string> sources_;
  std::uint32_t process_room_ = 16;
  // The entitlement counters are open as long as the readings agree with these two.
  std::size_t entitled_functions_ = 0;
  std::uint64_t entitled_discontinuities_ = 0;
  std::optional<Error> entitlement_error_;
  std::chrono::steady_clock::time_point entitlement_retry_;
};

}  // namespace zes::top
