#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "backend/mock/mock_clock.hpp"

// Streams and jobs as a scenario or zes/mock_workload.h asks for them, and the rules of both.
namespace zes::mock {

inline constexpr Duration never = Duration::max();
inline constexpr std::uint32_t lowest_priority = 7;

struct StreamSpec {
  std::uint32_t function = 0;
  std::uint32_t priority = 0;  // as given: it may be over `lowest_priority`
  std::uint32_t flags = 0;     // as given: ZES_MOCK_STREAM_*, or unknown bits

  // False for every flag if any bit is unknown.
  bool has(std::uint32_t flag) const;
};

// The host's time, never the device's. It is made up: only the order of the values means anything.
struct HostCosts {
  Duration creation;  // of a stream, before anything is launched on it
  Duration launch;    // from a launch until the job may start
  Duration sync;      // from a job's success until the waiter sees it
};

HostCosts host_costs(const StreamSpec& stream);

struct MessageSpec {
  Duration at{};  // how much of its work the job's first slice has done
  std::uint32_t service = 0;
  std::vector<std::uint64_t> words;
};

struct JobSpec {
  EngineClass engine_class = EngineClass::compute;
  std::uint32_t slices = 1;
  Duration slice{};
  std::uint32_t mode = 0;  // ZES_MOCK_MODE_*
  bool barrier = false;
  Duration deadline{};  // from the launch; 0: none
  bool measure = false;
  std::vector<MessageSpec> messages;
};

// When a scenario launches a job. A launch that is due before the last has finished follows it, and
// its deadline still counts from when it was due. None is made while the function is unavailable.
struct Repetition {
  static constexpr std::uint64_t endless = std::numeric_limits<std::uint64_t>::max();

  Duration start{};
  Duration period{};  // 0: back to back
  std::uint64_t count = 1;
  Duration until = never;  // no launch is due at or after this
};

// A job of a scenario. `waits` and `parent` are indices of earlier ones in DeviceSpec::jobs.
struct PlannedJob {
  std::size_t stream = 0;  // an index into DeviceSpec::streams
  JobSpec job;
  Repetition repetition;              // not used if it has a parent
  std::vector<std::size_t> waits;     // each launch waits for their launches that are under way
  std::optional<std::size_t> parent;  // launches it each time that it succeeds
};

// Takes what `class_name` gives.
Result<EngineClass> parse_engine_class(std::string_view text);

Result<> check_function(std::uint32_t function);
Result<> check_message_size(std::size_t words);
Result<> check_job(const JobSpec& job, std::span<const EngineId> engines);
Result<> check_submitter(const StreamSpec& stream, bool has_parent);

}  // namespace zes::mock
