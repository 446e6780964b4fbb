#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/engine_id.hpp"

namespace zes::test {

// The two emulated devices of tests/kernel/run.
inline constexpr std::string_view slot_with_7_vfs = "0000:01:00.0";
inline constexpr std::string_view slot_with_63_vfs = "0000:02:00.0";

enum class Layout : std::uint8_t { one_tile, two_tile };

// What GuC writes of a function that has not worked since VFs were enabled. Unless that is the
// whole record, xe keeps the running flag that it last saw.
enum class IdleRecord : std::uint8_t { whole, ratio_only, nothing };

struct StandInEngine {
  EngineId id;
  unsigned gt = 0;
  double clock_hz = 0;
};

// A card that is bound for the life of the object. It starts idle, with no VFs.
// What the kernel refuses is thrown as a std::system_error.
class StandIn {
 public:
  static bool loaded();
  static void unbind_all();

  explicit StandIn(std::string_view slot = slot_with_7_vfs, Layout layout = Layout::one_tile);
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;
  ~StandIn();

  const std::string& address() const { return address_; }
  std::filesystem::path sysfs() const;
  std::string pmu_name() const;
  // In the order of Sysman handles.
  const std::vector<StandInEngine>& engines() const { return engines_; }
  // Takes "ccs0", or "1:ccs0" for tile 1.
  const StandInEngine& engine(std::string_view name) const;

  unsigned vfs() const { return vfs_; }
  // As on any PCI device, the count changes only from or to 0.
  void set_vfs(unsigned count);

  // Function 0 is the PF.
  std::string function_address(unsigned function) const;
  void set_load(unsigned function, const StandInEngine& engine, unsigned permille) const;
  void set_quantum_ms(unsigned function, unsigned quantum_ms) const;
  void set_pf_priority(std::string_view priority) const;

  // What is not known of GuC. docs/rig.md has the defaults.
  // Its clock over the reference clock. xe keeps the first that it sees, so set it before any read.
  void set_tick_rate(double ratio) const;
  // Counted from a bind, from enabling VFs and from a GT reset, unless GuC has written since.
  void delay_first_update_ms(unsigned delay_ms) const;
  void set_idle_record(IdleRecord extent) const;
  // The share of the time to which an unlimited quantum entitles.
  void set_unlimited_ratio(double ratio) const;
  // Loads then come as one burst in each round, and xe extrapolates between GuC's writes.
  void run_in_rounds_us(unsigned round_us) const;
  // How far GuC's stamps are ahead of the timestamp register.
  void skew_stamps_us(int skew_us) const;
  // Bears on VFs that are enabled from now on.
  void refuse_function_counters(bool refuse) const;
  void forget_functions_at_reset(bool forget) const;

  // Of every GT. The loads go on.
  void reset_gts() const;
  // While held, `set_vfs` does not return, and keeps the device's lock.
  void hold_vfs(bool hold) const;

  void unbind();
  // After an `unbind`. The card is idle again.
  void rebind() const;

 private:
  std::string address_;
  std::vector<StandInEngine> engines_;
  unsigned vfs_ = 0;
};

}  // namespace zes::test
