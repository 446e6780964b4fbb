#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backend/sysfs/host.hpp"
#include "backend/sysfs/perf/pmu.hpp"
#include "support/error.hpp"

namespace zes::sysfs {

// The right to open some descriptors, which still leaves the host program some of its own.
// Cards that open counters at the same time see each other's claims.
class DescriptorClaim {
 public:
  static constexpr std::size_t left_for_host = 48;

  explicit DescriptorClaim(std::size_t count);
  DescriptorClaim(const DescriptorClaim&) = delete;
  DescriptorClaim& operator=(const DescriptorClaim&) = delete;
  ~DescriptorClaim();

  // Whether they fit, or else `exhausted`. It opens nothing. `purpose` is a plural, for the error.
  Result<> check(std::string_view purpose) const;

  // Says that `count` of them are open now.
  void use(std::size_t count);

 private:
  std::size_t count_;
};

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
