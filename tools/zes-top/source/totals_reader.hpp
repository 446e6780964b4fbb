#pragma once

#include <optional>
#include <vector>

#include "snapshot/snapshot.hpp"
#include "zes-top/source/device_link.hpp"

namespace zes::top {

// The busy and entitled times of one device's engines.
//
// Totals are of one moment, but reading them takes many calls, and the driver reads the kernel
// again after a millisecond (N7). A value that came late is taken back to that moment, along the
// line from its last reading.
class TotalsReader {
 public:
  // The physical ones. After a success they are not asked for again.
  Result<std::vector<EngineId>> engines(DeviceLink& link);

  // All but the entitlements, once `engines` has succeeded. `functions` is their number.
  Result<Totals> read(DeviceLink& link, const Result<std::size_t>& functions);

  // For the moment of `totals`, which have the functions' busy times.
  Result<FunctionTimes> read_entitlements(DeviceLink& link, const Totals& totals);

  // Whether the last two reads were within 1.5 s, and no engine was even half full between them.
  bool is_calm() const { return is_calm_; }

 private:
  // A count as it was last read, and its timestamp.
  struct Reading {
    std::uint64_t value = 0;
    std::uint64_t timestamp_us = 0;

    // Keeps `next`, and gives the value at `moment`.
    std::uint64_t advance(Reading next, std::uint64_t moment);
  };

  struct Engine {
    zes_engine_handle_t handle = nullptr;
    Reading busy;
    std::vector<Reading> function_busy;
    std::vector<Reading> entitled;
  };

  Result<> read_functions(DeviceLink& link, std::size_t functions, Totals& totals);

  std::vector<EngineId> ids_;
  std::vector<Engine> engines_;
  std::optional<Error> entitlement_error_;
  Time entitlement_retry_;
  bool is_calm_ = false;
};

}  // namespace zes::top
