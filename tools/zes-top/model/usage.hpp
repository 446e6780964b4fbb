#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "zes-top/model/sample.hpp"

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
  // What an owner had reserved, whether it used it or not. Unknown for other rows and for clients.
  std::optional<double> vf_hours;
  std::optional<double> quota_gib_hours;
};

// Whose time the rows are: that of the owners of functions, or of processes.
enum class Billed : std::uint8_t { owners, clients };

struct CardUsage {
  std::string host;  // empty if the recording names none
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
  std::string period;  // "2026-03" or "2026-03-01", if the report is split
};

}  // namespace zes::top
