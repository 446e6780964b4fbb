#pragma once

#include <memory>
#include <span>
#include <unordered_map>

#include "backend/mock/jobs/runner.hpp"

namespace zes::mock {

struct Submission {
  JobSpec job;
  Handle parent = 0;
  std::span<const Handle> waits;
  bool wants_fence = false;
};

// What zesMockGetJobInfo and zesMockWaitJob give.
struct JobReport {
  struct Times {
    std::uint64_t on_device_us;
    Duration since_launch;
    Duration since_fence;
  };

  bool finished = false;
  JobStatus status = JobStatus::general_failure;
  std::optional<Times> times;  // if it was measured, and succeeded
  Reply reply{};
  Duration seen = never;  // when `finished` becomes true, once that is known
};

// The streams and fences that a program holds on one card. A call that fails changes nothing.
class ProgramJobs {
 public:
  ProgramJobs(Runner& runner, const Mailbox& mailbox, std::size_t card)
      : runner_{runner}, mailbox_{mailbox}, card_{card} {}

  Handle create_stream(const StreamSpec& spec);
  Result<> execute_stream(Handle handle);
  Result<> destroy_stream(Handle handle);

  // The job must have passed `check_job`.
  Result<Handle> submit(Handle stream_handle, Submission submission);
  Result<JobReport> report(Handle handle);
  Result<> release(Handle handle);

  // How many streams and jobs take up memory.
  std::size_t object_count() const { return streams_.size() + runner_.job_count(); }

 private:
  Result<std::shared_ptr<Stream>> find_stream(Handle handle) const;
  Result<Job*> find_job(Handle handle);
  Result<Job*> find_parent(Handle handle);

  Runner& runner_;
  const Mailbox& mailbox_;
  const std::size_t card_;
  std::unordered_map<Handle, std::shared_ptr<Stream>> streams_;
};

// The errors for a handle that names nothing.
tl::unexpected<Error> no_such_stream(Handle handle);
tl::unexpected<Error> no_such_job(Handle handle);

}  // namespace zes::mock
