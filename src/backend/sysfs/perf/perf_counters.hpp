#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "backend/sysfs/host.hpp"
#include "backend/sysfs/perf/pmu.hpp"

namespace zes::sysfs {

// Running counters of one PMU, read with as few system calls as is safe.
class PerfCounters {
 public:
  // The kernel reads a whole group with interrupts off.
  static constexpr std::size_t max_group_size = 128;

  // Opens all of `events` or none. Each run of `per_engine` events stays in one group if it fits,
  // so that an engine's functions are read at one moment. `pmu_name` is for errors.
  // It never takes the last of the process's descriptors.
  static Result<PerfCounters> open(const Host& host, std::string pmu_name,
                                   std::span<const PerfEvent> events, std::size_t per_engine);

  std::size_t size() const { return size_; }

  // Fills `size()` values, in the order of the events: one read() a group, and no allocation.
  Result<> read(std::span<std::uint64_t> values) const;

 private:
  // The members close first, or the kernel would schedule each of them anew.
  struct Group {
    UniqueFd leader;
    std::vector<UniqueFd> members;
  };

  PerfCounters(Host host, std::string pmu_name)
      : host_{std::move(host)}, pmu_name_{std::move(pmu_name)} {}

  Result<> add_group(std::span<const PerfEvent> events);
  Result<UniqueFd> open_event(const PerfEvent& event, const UniqueFd& leader) const;
  Error failure(int code, std::string_view action) const;

  Host host_;
  std::string pmu_name_;
  std::vector<Group> groups_;
  std::size_t size_ = 0;
};

}  // namespace zes::sysfs
