#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <vector>

#include "zes-top/model/accounts.hpp"

// Who used how much of a recording's cards. docs/billing.md defines the figures.
namespace zes::top {

struct ClassUsage {
  EngineClass engine_class = EngineClass::render;
  std::optional<double> engine_s;  // each is empty if it was never measured
  std::optional<double> mean;
  std::optional<double> peak;
};

enum class RowKind : std::uint8_t { owner, pf, unowned, total };

struct UsageRow {
  RowKind kind = RowKind::owner;
  Owner owner;  // empty for the other kinds
  std::vector<ClassUsage> classes;
};

// Whose time the rows are: that of the owners of functions, or of processes.
enum class Billed : std::uint8_t { owners, clients };

struct CardUsage {
  DeviceIdentity identity;
  double measured_s = 0;
  double unknown_s = 0;
  std::vector<UsageRow> rows;   // all but the last add up to the last
  std::optional<Error> reason;  // the latest for a figure that was unknown
};

struct Usage {
  std::chrono::system_clock::time_point start;
  std::chrono::system_clock::time_point end;
  double duration_s = 0;
  std::string backend;
  bool simulated = false;  // in any part
  Billed billed = Billed::owners;
  std::vector<CardUsage> cards;
};

// Sums up samples. It bills by the exporter's accounts, but forgets no owner.
class UsageCounter {
 public:
  explicit UsageCounter(Billed billed = Billed::owners) : billed_{billed} {}

  void add(Sample sample);

  Usage usage() const;

 private:
  struct Tally {
    ClassTimes busy_us;
    std::map<EngineClass, double> peaks;
  };

  // Where the latest known totals stood.
  struct Milestone {
    std::uint64_t series = 0;
    std::uint64_t discontinuities = 0;
    std::uint64_t timestamp_us = 0;
  };

  // The time that some totals covered.
  struct Coverage {
    void extend(const CardState& card, std::uint64_t series);
    void extend_by_clients(const CardState& card, std::chrono::microseconds interval);

    std::optional<Milestone> last;
    std::uint64_t time_us = 0;
    ClassTimes engine_time_us;  // times the engines of each class
  };

  struct Card {
    void add_times(const DeviceSample& sample, const DeviceTotals& totals);
    void add_bills(const std::map<Owner, ClassTimes>& bills_us);
    void add_function_peaks(const DeviceSample& sample);
    void add_client_peaks(const DeviceSample& sample);
    void add_peaks(const DeviceSample& sample, const std::map<Owner, ClassShares>& shares);
    CardUsage usage(double duration_s) const;

    DeviceIdentity identity;
    std::optional<Error> reason;
    Coverage of_engines;
    Coverage of_owners;
    bool had_processes = false;
    std::map<Owner, Tally> owners;
    Tally unowned;  // only its peaks: its time is what the others leave
    Tally total;
    std::map<EngineId, std::uint64_t> engine_busy_us;
    std::map<Owner, ClassTimes> billed_us;    // as the accounts last gave it
    std::vector<FunctionIdentity> functions;  // at the start of the next interval
  };

  Billed billed_;
  Accounts accounts_;
  Time now_;
  std::optional<Usage> usage_;  // without its cards
  std::map<PciAddress, Card> cards_;
};

}  // namespace zes::top
