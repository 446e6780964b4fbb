#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "snapshot/snapshot.hpp"
#include "zes-top/model/sensors.hpp"

// What happened during one interval: all that a view gets. Every text in it is printable.
namespace zes::top {

// The part of an engine's time that was used, from 0 to 1, or why that is unknown (N9).
using Share = Result<double>;

// For each class that the kernel counts, the mean over its engines. In the classes' order.
using ClassShares = std::vector<std::pair<EngineClass, Share>>;

std::optional<Share> find_share(const ClassShares& shares, EngineClass engine_class);

struct BusyTime {
  std::uint64_t busy_us = 0;
  std::uint64_t timestamp_us = 0;
};

// Fails for less than 1 ms, by which a reading may be late (N7).
Result<double> elapsed_between(std::uint64_t before_us, std::uint64_t after_us);

Share share_between(BusyTime before, BusyTime after);

struct FunctionIdentity {
  std::uint32_t number = 0;  // 0 is the PF
  std::optional<PciAddress> address;
  std::optional<Owner> owner;
};

struct DeviceIdentity {
  PciAddress address;
  std::string name;
  std::string driver;
  std::vector<EngineId> engines;  // the physical ones, sorted
  PciLink fastest_link;
  bool integrated = false;
};

// What a function has been given.
struct Profile {
  Result<std::uint64_t> quantum_ms;  // 0 is unlimited
  Result<std::string> priority;
  Result<std::uint64_t> vram_quota_bytes;
  std::optional<std::uint32_t> preempt_timeout_us;  // this and the next as in Schedule
  std::optional<bool> keeps_idle_turn;
};

// The longest that a function's work can wait for an engine, as estimated in waits.hpp.
struct Wait {
  double ms = 0;
  std::size_t behind = 0;  // the function whose turn is the longest
};

// Two frames at 60 Hz.
inline constexpr std::chrono::milliseconds default_max_wait{33};

enum class MarkKind : std::uint8_t {
  at_limit,    // it uses all of its entitlement, and the engine has no more to give
  over_share,  // it takes far more than its entitlement of a full engine that others want too
  waiting,     // it gets little of a full engine, and waits long for each turn
};

struct Mark {
  MarkKind kind = MarkKind::at_limit;
  std::size_t engine = 0;  // where it shows most
};

struct FunctionSample {
  FunctionIdentity identity;
  std::vector<Share> busy;  // for each engine
  // For each engine, busy time over entitled time, which may pass 1. Empty on a card without VFs.
  std::vector<Share> entitlement_use;
  std::vector<std::optional<Wait>> waits;  // as `entitlement_use`
  Profile profile;
  std::optional<Mark> mark;
  std::vector<std::size_t> stuck_engines;  // on which its counter was stuck
};

struct ProcessSample {
  std::uint32_t pid = 0;
  std::string name;
  std::optional<std::uint64_t> memory_bytes;
  ClassShares busy;
  std::uint32_t function = 0;
  std::optional<Owner> owner;
  std::optional<std::uint64_t> resident_bytes;
};

// Stands in for engine counters that cannot be read: a lower bound, from the visible processes.
struct PartialSum {
  ClassShares busy;
  Error cause;
};

// The first three are those of PowerState, in its order.
enum class DeviceState : std::uint8_t { observed, asleep, unobserved, lost };

std::string_view state_name(DeviceState state);

struct DeviceSample {
  DeviceIdentity identity;
  std::optional<Error> problem;  // why its engines or VFs could not be listed
  std::vector<Share> busy;       // for each engine, all functions together
  std::vector<FunctionSample> functions;
  Result<std::vector<ProcessSample>> processes;  // by pid
  SensorSamples sensors;
  std::optional<PartialSum> partial;
  std::string source;  // of `busy`, or else of `partial`; empty if there is neither
  DeviceState state = DeviceState::observed;              // at the end of the interval
  std::optional<Error> owners_problem;                    // why a VF without an owner may have one
  double measured_ms = 0;                                 // the time that the shares are of
  std::chrono::milliseconds max_wait = default_max_wait;  // that the marks rest on
  std::uint64_t series = 0;      // totals can be compared only while this stays the same
  bool left_unobserved = false;  // for a part of the interval, so that it can suspend
  bool awaits_snapshot = false;  // it lacks shares only because a second one has yet to come
  std::shared_ptr<const CardState> start;  // of the interval, if known; only in an outline
};

struct Sample {
  std::chrono::system_clock::time_point time;  // the end of the interval
  std::chrono::microseconds interval{};        // as measured
  std::string backend;
  bool simulated = false;
  std::vector<DeviceSample> devices;
  std::optional<Error> map_problem;          // why the file of --owners could not be read again
  std::optional<Error> absence;              // why there is no device
  std::shared_ptr<const Snapshot> snapshot;  // that ends the interval, with a card for each device
  std::optional<Error> history_problem;      // why --history does not keep all samples
};

// The index of the highest known share.
std::optional<std::size_t> busiest(const std::vector<Share>& shares);

// The highest known share, or -1.
double peak(const std::vector<Share>& shares);

inline std::optional<Wait> wait_on(const FunctionSample& function, std::size_t engine) {
  return engine < function.waits.size() ? function.waits[engine] : std::nullopt;
}

// On the engine of its mark, or else the highest.
Share entitlement_use(const FunctionSample& function);

// The mean of `shares`, which has one for each of `engines`, over a class; if the card has that.
std::optional<Share> class_share(const std::vector<EngineId>& engines,
                                 const std::vector<Share>& shares, EngineClass engine_class);

// The same for each class.
ClassShares by_class(const std::vector<EngineId>& engines, const std::vector<Share>& shares);

// Adds the known shares of `more`, up to 1. A sum is unknown only if all its parts are.
void add_known(ClassShares& sums, const ClassShares& more);

// Whom a process is billed to. Recordings of release 0.1 know only its name.
inline Owner payer_of(const std::optional<Owner>& owner, const std::string& name) {
  return owner.value_or(Owner{"process", name});
}

// Whether it tells anything of how busy any device was. A sum over no process does not.
bool has_value(const Sample& sample);

// Why each device of a sample that has no value lacks one.
Error explain_no_value(const Sample& sample);

}  // namespace zes::top
