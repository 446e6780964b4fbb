#pragma once

#include <chrono>
#include <cstdint>
#include <ctime>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/clients.hpp"
#include "support/card.hpp"
#include "support/clock.hpp"
#include "support/cycle_stamp.hpp"
#include "support/engine_id.hpp"
#include "support/error.hpp"
#include "support/pci_address.hpp"
#include "support/sensors.hpp"

// The one interface that backends implement. They report raw counters; src/engine turns those
// into time that keeps the promises of docs/api.md.
namespace zes {

// What comes with counters that another ledger has already made into time.
struct Settled {
  std::uint64_t timestamp_us = 1;
  std::uint64_t discontinuities = 0;
  std::vector<std::uint64_t> engine_us;  // with the time of VFs that are gone
  std::vector<std::uint64_t> stuck_us;   // laid out as the ticks: the time that each leaves out
};

// One reading of every engine of a card.
struct RawCounters {
  Time taken;
  CycleStamp stamp;  // of `taken`, if that is on the machine's own clock
  // Differs from the previous reading's whenever their ticks cannot be compared: after a change
  // of VF count, a rebind, or counters that were opened anew.
  std::uint64_t epoch = 0;
  // Enabled VFs + 1, with the PF first; or 1, the whole device, if VFs cannot be told apart.
  std::uint32_t functions = 1;
  // Busy ticks at [engine * functions + function]. They may wrap, jump and step back.
  std::vector<std::uint64_t> ticks;
  std::vector<double> ticks_per_second;  // for each engine
  // All the time so far in which the card was awake and its counters closed, so that it could
  // suspend. It never falls, and never rises faster than `taken`.
  Clock::duration unobserved{};
  // If set, `ticks` are microseconds, all is reported as it is, and `functions` may be 0. It is
  // valid until the card's next call.
  const Settled* settled = nullptr;
};

struct FunctionInfo {
  PciAddress address;
  std::optional<std::uint64_t> vram_quota_bytes;
};

// What a card can be asked for, to name the source of each.
enum class Quantity : std::uint8_t {
  activity,  // entitlement too
  profile,   // quantum, priority, quota and the card's settings
  processes,
  clock,
  memory,
  energy,
  plain_sensor,
  owner,
};

struct MemoryUse {
  bool on_device = true;  // false: system memory
  std::uint64_t used_bytes = 0;
};

// A physical function. `info`, `now`, `changes` and `function_info` may be called from any thread
// at any time; the caller makes all other calls on one card in turn. Cards never wait for each
// other.
// A new call must also be forwarded by the sysfs backend's SleepyCard.
class Card {
 public:
  virtual ~Card() = default;

  virtual const CardInfo& info() const = 0;

  // The card's monotonic clock, at least 1 µs past its epoch.
  [[gnu::hot]] virtual Time now() const {
    timespec time;  // as Clock::now, with one library less on the way
    ::clock_gettime(CLOCK_MONOTONIC, &time);
    return Time{std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec}};
  }

  // The moment of what `clients` or a sensor has just given. The kernel does not tell it.
  virtual Time last_read_at() const { return now(); }

  // Moves when the backend knows that earlier answers are out of date, so that none is reused.
  virtual std::uint64_t changes() const { return 0; }

  // The physical engines, sorted. Needs no perf rights. Once it has succeeded, it is not asked
  // again, and readings follow its order.
  virtual Result<std::vector<EngineId>> engines() = 0;

  // Checks that the driver is still bound, and gives the number of enabled VFs. It may block while
  // that number changes. The calls below come only after it succeeded, and go by what it found.
  virtual Result<std::uint32_t> check_binding() = 0;

  // Whether the kernel has told of no change since that check. It then need not be made again,
  // unless a read fails or looks odd: the word comes only when a change is complete.
  virtual bool binding_stands() { return false; }

  // Fails with `unsupported` if the enabled VFs have no counters of their own. Asked often, so
  // it must be cheap. It succeeds when it cannot tell for lack of rights.
  virtual Result<> check_vf_counters() = 0;

  // Overwrites `out`, the same object every time, so that a steady read allocates nothing.
  virtual Result<> read(RawCounters& out) = 0;

  // As `read`, but the ticks are those that each function was entitled to. Their counters are
  // opened only if this is called.
  virtual Result<> read_entitled(RawCounters& /*out*/) { return lacks("entitlement counters"); }

  // Whether there is proof that the firmware has never written what a counter of the last `read`
  // rests on. Asked seldom, and only of one that runs with the clock.
  virtual bool is_unwritten(std::size_t /*engine*/, std::uint32_t /*function*/) { return false; }

  // The clients that the caller has the right to see. It fails for lack of rights only if it can
  // see no process at all.
  virtual Result<std::vector<RawClient>> clients() { return lacks("processes"); }

  // Null if the backend has none.
  virtual Sensors* sensors() { return nullptr; }

  // As of now, without waking the card.
  virtual PowerState power_state() { return PowerState::observed; }

  // One word for where a quantity comes from, as far as is known: "xe-pmu", "hwmon".
  virtual std::string_view source(Quantity /*quantity*/) { return {}; }

  // These take 0 for the PF, or the number of an enabled VF.
  virtual Result<FunctionInfo> function_info(std::uint32_t function) = 0;
  virtual Result<std::optional<Owner>> owner(std::uint32_t function) = 0;
  virtual Result<std::vector<Holder>> holders(std::uint32_t /*function*/) { return {}; }
  virtual Result<MemoryUse> memory_use(std::uint32_t function) = 0;
  virtual Schedule schedule(std::uint32_t /*function*/) {
    return {lacks("quanta"), lacks("priorities")};
  }

 private:
  static tl::unexpected<Error> lacks(const std::string& what) {
    return fail(Cause::unsupported, "this backend has no " + what);
  }
};

struct Scan {
  // The cards that are there now, in any order. A card that was seen before is the same object.
  std::vector<std::shared_ptr<Card>> cards;
  // Why there is none, if so.
  std::optional<Error> absence;
};

class Backend {
 public:
  virtual ~Backend() = default;

  // The first word of its ZES_SHIM_BACKEND value.
  virtual std::string_view name() const = 0;

  // Whether its numbers are made up.
  virtual bool simulated() const { return false; }

  // Whether its numbers were measured elsewhere, so that they move only now and then.
  virtual bool second_hand() const { return false; }

  // Called by one thread at a time, while others use the cards. It never waits for a card.
  virtual Result<Scan> scan() = 0;

  // A C function that the backend offers to programs, or null.
  virtual void* find_function(std::string_view /*name*/) { return nullptr; }
};

struct BackendSettings {
  std::string argument;    // what follows the colon in ZES_SHIM_BACKEND
  std::string root = "/";  // ZES_SHIM_ROOT
  bool let_sleep = false;  // ZES_SHIM_POWER=sleep
};

}  // namespace zes
