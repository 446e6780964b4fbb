#pragma once

#include <level_zero/zes_api.h>

#include <cstdint>
#include <string>
#include <vector>

namespace zes::poller {

using Row = std::vector<zes_engine_stats_t>;

// The answers of one kind of call. It ends at the first failure.
struct Table {
  ze_result_t result = ZE_RESULT_SUCCESS;
  std::vector<Row> rows;
};

struct Count {
  ze_result_t result = ZE_RESULT_SUCCESS;
  std::uint32_t value = 0;
};

// Every activity call of one device, once.
struct Sweep {
  Table totals;     // zesEngineGetActivity: one row, by engine handle
  Table functions;  // zesEngineGetActivityExt: a row for each engine handle, by function
  Table vfs;        // the VF engine call: a row for each VF ever seen, by physical engine
  Count function_count;
  Count vf_count;
};

// What the sweeps so far have shown.
struct Findings {
  std::vector<std::string> faults;
  // Of any engine handle's total, between two sweeps.
  double highest_share = 0;
  double lowest_share = 1;
};

// Reads a device, and compares each counter with its last value. For one thread at a time.
class Watch {
 public:
  explicit Watch(zes_device_handle_t device) : device_{device} {}

  Sweep sweep();
  void add_fault(std::string fault);
  // Those since the last call.
  Findings take_findings();

 private:
  Table read_totals();
  Table read_functions() const;
  Table read_vfs() const;
  Count find_vfs();

  void note_extremes(const Table& totals);
  void check_steps(const char* call, const Table& table, std::vector<Row>& last);

  zes_device_handle_t device_;
  std::vector<zes_engine_handle_t> engines_;
  std::vector<zes_vf_handle_t> vfs_;  // kept when VFs are disabled
  std::vector<Row> last_totals_;
  std::vector<Row> last_functions_;
  std::vector<Row> last_vfs_;
  Findings findings_;
};

double share_between(const zes_engine_stats_t& before, const zes_engine_stats_t& after);

}  // namespace zes::poller
