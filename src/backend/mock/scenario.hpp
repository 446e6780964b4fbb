#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "backend/backend.hpp"
#include "backend/mock/jobs/spec.hpp"
#include "backend/mock/load.hpp"
#include "backend/mock/mock_clock.hpp"
#include "backend/mock/mock_sensors.hpp"

// What a scenario says, and the rules that it shares with zes/mock.h.
namespace zes::mock {

inline constexpr std::uint32_t max_vfs = 63;
inline constexpr std::uint32_t max_functions = max_vfs + 1;
inline constexpr double most_percent = 100 + 1e-9;  // 33.3 + 33.3 + 33.4 is not exact in binary

// Numbered as in zes/mock.h, which describes them.
enum class Fault : std::uint8_t {
  step_back,
  jump,
  reset,
  wrap,
  lumps,
  lost,
  denied,
  no_vf_counters,
  no_counters,
  out_of_descriptors,
  asleep,
  unobserved,
  wedged,
};

inline constexpr std::array<std::string_view, 13> fault_names{
    "step-back", "jump",       "reset",          "wrap",        "lumps",
    "lost",      "denied",     "no-vf-counters", "no-counters", "out-of-descriptors",
    "asleep",    "unobserved", "wedged"};

std::string_view fault_name(Fault fault);

// Whether it stays in force until it is cleared.
bool is_lasting(Fault fault);

// Checks the `ms` that came with a fault, where 0 stands for none.
Result<Duration> fault_size(Fault fault, double ms);

struct SetLoad {
  std::size_t engine = 0;  // an index into DeviceSpec::engines
  std::uint32_t function = 0;
  Load load;
};

struct SetVfCount {
  std::uint32_t vfs = 0;
};

struct SetTimeSlice {
  std::uint32_t function = 0;
  std::uint32_t quantum_ms = 0;
  bool keep_idle_turn = false;
};

struct InjectFault {
  Fault fault;
  Duration size;
};

struct ClearFault {
  Fault fault;
};

struct StartProcess {
  std::size_t process = 0;  // an index into DeviceSpec::processes
};

// Whatever happens to a card, whether its scenario or zes/mock.h asks for it.
using Change =
    std::variant<SetLoad, SetVfCount, SetTimeSlice, InjectFault, ClearFault, StartProcess>;

struct Event {
  Duration at;
  Change change;
};

struct FunctionSpec {
  std::optional<Owner> owner;
  std::optional<std::uint64_t> vram_quota_bytes;
  std::optional<std::uint64_t> vram_used_bytes;
  std::optional<std::uint32_t> quantum_ms;
  std::optional<std::string> priority;
  std::optional<std::uint32_t> preempt_timeout_us;  // only reported: the mock preempts at once
  bool keep_idle_turn = false;
};

struct ProcessSpec {
  std::uint32_t pid = 0;
  std::string name;
  std::optional<std::uint64_t> memory_bytes;
  std::vector<double> load_percents;  // its part of its function's load on each engine
  Duration at{};
  Duration until{};
  std::uint32_t function = 0;
  Owner owner;

  bool runs_at(Duration time) const { return at <= time && time < until; }
};

// The length of each function's turn on an engine.
using Quanta = std::array<Duration, max_functions>;

struct DeviceSpec {
  CardInfo info;
  std::vector<EngineId> engines;  // sorted
  std::uint32_t vfs = 0;          // at the start
  std::uint32_t vf_room = 0;      // how many VFs fit before the next device's address
  std::map<std::uint32_t, FunctionSpec> functions;
  SensorSpec sensors;
  std::vector<ProcessSpec> processes;
  std::vector<Event> events;  // sorted by time
  std::vector<StreamSpec> streams;
  std::vector<PlannedJob> jobs;

  Quanta quanta() const;  // at the start
  Result<std::size_t> find_engine(std::string_view name) const;
  Result<> check_vf_count(std::uint32_t count) const;
  // Whether the device can run `job`, whose indices are valid. Ask once `events` and `streams` are
  // complete.
  Result<> check_planned_job(const PlannedJob& job) const;
  // Whether any of these events puts a percent load on an engine of the class.
  bool any_sets_load(std::span<const Event> among, EngineClass engine_class) const;
};

struct Scenario {
  bool manual_clock = false;
  std::vector<DeviceSpec> devices;
};

// The error for a value that is missing because the scenario has no `key`.
tl::unexpected<Error> missing_key(std::string_view key, std::optional<std::uint32_t> function = {});

// xe's auto-provisioned 16 ms stand in for a quantum of 0, which is unknown or unlimited.
inline Duration turn_length(std::uint32_t quantum_ms) {
  return std::chrono::milliseconds{quantum_ms == 0 ? 16 : quantum_ms};
}

// The error for percent loads and jobs on the same engines.
tl::unexpected<Error> loads_and_jobs_error(EngineClass engine_class);

// As the types' own `parse`, with an error that shows the right form.
Result<EngineId> parse_engine(std::string_view text);
Result<PciAddress> parse_address(std::string_view text);

// VFs take the routing ids that follow their PF's, as on Intel's cards.
PciAddress function_address(PciAddress pf, std::uint32_t function);
std::uint32_t vf_room(PciAddress pf, std::span<const DeviceSpec> devices);

// Finds changes that cannot hold together: more than 100% on an engine, or VFs on a card that is
// left to sleep. It adds up the loads of disabled VFs too, and each wave at its top, so an engine
// stays within 100% at any VF count and time.
class ConflictFinder {
 public:
  explicit ConflictFinder(const DeviceSpec& device)
      : percents_(device.engines.size() * max_functions), vfs_{device.vfs} {}

  void add(const Change& change);
  bool has_load(std::size_t engine) const;

  struct Conflict {
    std::size_t event;
    std::string cause;
  };

  // Adds `events` up to the first conflict. Events of one instant count together.
  std::optional<Conflict> add_until_conflict(std::span<const Event> events,
                                             std::span<const EngineId> engines);

 private:
  std::optional<std::string> find_conflict(const Change& change,
                                           std::span<const EngineId> engines) const;

  std::vector<double> percents_;
  std::uint32_t vfs_;
  std::bitset<fault_names.size()> faults_;
};

}  // namespace zes::mock
