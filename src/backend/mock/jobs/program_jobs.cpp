#include "backend/mock/jobs/program_jobs.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "zes/mock_workload.h"

namespace zes::mock {

Handle ProgramJobs::create_stream(const StreamSpec& spec) {
  const auto handle = new_handle(card_);
  const auto usable_at = runner_.now() + host_costs(spec).creation;
  streams_.emplace(handle, std::make_shared<Stream>(Stream{spec, usable_at}));
  return handle;
}

Result<> ProgramJobs::execute_stream(Handle handle) {
  return find_stream(handle).and_then([&](const auto& stream) -> Result<> {
    if (!stream->spec.has(ZES_MOCK_STREAM_PERSISTENT)) {
      return fail(Cause::invalid, "only a persistent stream can be executed");
    }
    if (std::ranges::any_of(stream->kept, &Job::under_way)) {
      return fail(Cause::invalid, "the stream's last run has not finished", "wait for its jobs");
    }
    for (auto* job : stream->kept) runner_.begin(*job);
    runner_.settle();
    return {};
  });
}

Result<> ProgramJobs::destroy_stream(Handle handle) {
  return find_stream(handle).map([&](const auto& stream) {
    for (auto* job : std::exchange(stream->kept, {})) runner_.retire(*job);
    streams_.erase(handle);
    runner_.settle();
  });
}

Result<Handle> ProgramJobs::submit(Handle stream_handle, Submission submission) {
  const auto stream = find_stream(stream_handle);
  if (!stream) return fail(stream.error());
  const auto allowed = check_submitter((*stream)->spec, submission.parent != 0);
  if (!allowed) return fail(allowed.error());
  const auto parent = find_parent(submission.parent);
  if (!parent) return fail(parent.error());
  std::vector<Job*> waits;
  for (const auto handle : submission.waits) {
    const auto awaited = find_job(handle);
    if (!awaited) return fail(awaited.error());
    waits.push_back(*awaited);
  }

  auto& job = runner_.create(std::move(submission.job), *stream, *parent, std::move(waits));
  const auto handle = job.handle;
  job.has_fence = submission.wants_fence;
  if (job.has_fence) ++job.holders;
  job.kept = (*stream)->spec.has(ZES_MOCK_STREAM_PERSISTENT);
  if (job.kept) {
    (*stream)->kept.push_back(&job);
  } else {
    runner_.begin(job);
    runner_.settle();
  }
  return handle;
}

Result<JobReport> ProgramJobs::report(Handle handle) {
  return find_job(handle).map([&](const Job* job) {
    const auto& run = job->run;
    JobReport report{.reply = mailbox_.reply(run.sender)};
    if (run.stage == Stage::finished) report.seen = run.seen;
    if (report.seen > runner_.now()) return report;
    report.finished = true;
    report.status = run.status;
    if (job->spec.measure && run.status == JobStatus::success) {
      report.times = {run.on_device_us, run.seen - run.launched, run.seen - run.fenced};
    }
    return report;
  });
}

Result<> ProgramJobs::release(Handle handle) {
  return find_job(handle).map([&](Job* job) {
    job->has_fence = false;
    runner_.drop_hold(*job);
  });
}

Result<std::shared_ptr<Stream>> ProgramJobs::find_stream(Handle handle) const {
  const auto found = streams_.find(handle);
  if (found == streams_.end()) return no_such_stream(handle);
  return found->second;
}

Result<Job*> ProgramJobs::find_job(Handle handle) {
  auto* const job = runner_.find(handle);
  if (job && job->has_fence) return job;
  return no_such_job(handle);
}

// Null for 0.
Result<Job*> ProgramJobs::find_parent(Handle handle) {
  if (handle == 0) return nullptr;
  auto parent = find_job(handle);
  if (parent && (*parent)->run.stage == Stage::finished) {
    return fail(Cause::invalid, "the parent has finished, so it can submit nothing");
  }
  return parent;
}

tl::unexpected<Error> no_such_stream(Handle handle) {
  return fail(Cause::invalid,
              fmt::format("there is no stream {:#x}; it may have been destroyed", handle));
}

tl::unexpected<Error> no_such_job(Handle handle) {
  return fail(
      Cause::invalid,
      fmt::format("there is no job {:#x}; it may have been released, or be another device's",
                  handle));
}

}  // namespace zes::mock
