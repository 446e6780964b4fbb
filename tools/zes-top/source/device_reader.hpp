#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "snapshot/snapshot.hpp"
#include "zes-top/source/device_link.hpp"
#include "zes-top/source/function_reader.hpp"
#include "zes-top/source/sensor_reader.hpp"
#include "zes-top/source/setting_reader.hpp"
#include "zes-top/source/totals_reader.hpp"

namespace zes::top {

// The parts of a snapshot that cost extra. What a view does not show, it should not ask for.
struct Extras {
  bool sensors = true;
  bool profiles = true;
  bool entitlement = true;  // and with it the marks; it doubles the descriptors
  bool processes = true;
  bool holders = false;
  bool all_settings = false;     // also those that no view shows
  bool calm_entitlement = true;  // also while no engine of the card is even half full
};

// Makes the Sysman calls for one device. What never changes is asked only once.
class DeviceReader {
 public:
  // `sysman` must outlive the reader.
  DeviceReader(const Sysman& sysman, const SysmanDevice& device, Extras extras = {},
               std::uint64_t generation = 0);

  zes_device_handle_t handle() const { return link_.handle(); }
  std::uint64_t generation() const { return generation_; }

  // The PF and the enabled VFs, with their addresses alone. This opens no counter.
  Result<std::vector<FunctionState>> functions() { return functions_.list(link_); }

  // What the card is, and its functions with their owners. This opens no counter.
  CardState list();

  // Opens no entitlement counter, so that every card's activity has the first claim on descriptors.
  CardState read(bool is_in_view = true);

  // Adds the entitlements to the latest reading, if it should have them and does not. During a
  // `shortage` of descriptors, that error stands in for them.
  void add_entitlements(CardState& card, const std::optional<Error>& shortage);

 private:
  void identify();
  CardState read_counters();
  void add_details(std::vector<FunctionState>& functions, bool in_background);
  Result<std::vector<ProcessState>> read_processes();
  const std::string& source(zes_shim_topic_t topic);
  zes_shim_device_t shim_device() const;

  DeviceLink link_;
  Extras extras_;
  std::uint64_t generation_;
  CardInfo info_;
  FunctionReader functions_;
  TotalsReader totals_;
  SensorReader sensors_;
  SettingReader settings_;
  std::map<zes_shim_topic_t, std::string> sources_;
  std::uint32_t process_room_ = 16;
  // The card's number of functions and of discontinuities when those counters were opened.
  std::optional<std::pair<std::size_t, std::uint64_t>> entitlements_opened_for_;
  int calm_readings_ = 0;  // in a row
  bool awaits_entitlements_ = false;
};

}  // namespace zes::top
