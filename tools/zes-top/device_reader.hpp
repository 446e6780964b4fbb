#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "zes-top/sample.hpp"
#include "zes-top/sysman.hpp"

namespace zes::top {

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
  Result<std::vector<zes_shim_process_t>> processes;  // by pid
  std::string source;                                 // of `totals`, or else of `processes`
};

// Makes the Sysman calls for one device. What never changes is asked only once.
class DeviceReader {
 public:
  // `sysman` must outlive the reader.
  DeviceReader(const Sysman& sysman, zes_device_handle_t handle, const zes_pci_address_t& address);

  zes_device_handle_t handle() const { return handle_; }

  // The PF and the enabled VFs, without owners. This opens no counter.
  Result<std::vector<FunctionIdentity>> functions() const;

  DeviceReading read();

 private:
  void identify();
  Result<> list_engines();
  DeviceReading read_once();
  Result<std::vector<zes_engine_stats_t>> read_totals() const;
  Result<std::vector<std::vector<zes_engine_stats_t>>> read_functions(std::size_t count) const;
  Result<std::vector<zes_shim_process_t>> read_processes();
  const std::string& source(zes_shim_topic_t topic);
  std::optional<FunctionOwner> owner(std::uint32_t function) const;
  zes_shim_device_t shim_device() const;
  tl::unexpected<Error> failure(ze_result_t result, zes_shim_topic_t topic) const;

  const Sysman& sysman_;
  zes_device_handle_t handle_;
  zes_pci_address_t address_;
  DeviceIdentity identity_;
  std::vector<zes_engine_handle_t> engines_;
  std::map<zes_shim_topic_t, std::string> sources_;
  std::uint32_t process_room_ = 16;
};

PciAddress to_pci_address(const zes_pci_address_t& address);

}  // namespace zes::top
