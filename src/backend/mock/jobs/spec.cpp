#include "backend/mock/jobs/spec.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "backend/mock/scenario.hpp"
#include "support/toml_file.hpp"
#include "zes/mock_workload.h"

namespace zes::mock {
namespace {

Result<> check_job_message(const MessageSpec& message, Duration slice) {
  if (message.at < Duration{} || message.at > slice) {
    return fail(Cause::invalid, "a message must be sent by the end of the job's slice");
  }
  return check_message_size(message.words.size());
}

}  // namespace

bool StreamSpec::has(std::uint32_t flag) const {
  constexpr auto known = ZES_MOCK_STREAM_FAST_LAUNCH | ZES_MOCK_STREAM_FAST_SYNC |
                         ZES_MOCK_STREAM_PERSISTENT | ZES_MOCK_STREAM_HUGE |
                         ZES_MOCK_STREAM_CPU_SCHEDULE | ZES_MOCK_STREAM_DEVICE_ONLY;
  return (flags & ~known) == 0 && (flags & flag) != 0;
}

HostCosts host_costs(const StreamSpec& stream) {
  using namespace std::chrono_literals;
  HostCosts costs{.creation = 100us, .launch = 10us, .sync = 20us};
  if (stream.has(ZES_MOCK_STREAM_FAST_LAUNCH)) {
    costs.creation += 400us;
    costs.launch = 2us;
  }
  if (stream.has(ZES_MOCK_STREAM_FAST_SYNC)) {
    costs.creation -= 50us;
    costs.sync = 1us;
  }
  return costs;
}

Result<EngineClass> parse_engine_class(std::string_view text) {
  const auto* const found = std::ranges::find(engine_classes, text, class_name);
  if (found != engine_classes.end()) return *found;
  return fail(Cause::invalid, fmt::format("{} is not an engine class; write render, copy, video, "
                                          "video-enhance or compute",
                                          in_quotes(text)));
}

Result<> check_function(std::uint32_t function) {
  if (function <= max_vfs) return {};
  return fail(Cause::invalid,
              fmt::format("the function must be from 0 to {}, not {}", max_vfs, function));
}

Result<> check_message_size(std::size_t words) {
  if (words <= ZES_MOCK_MESSAGE_MAX_WORDS) return {};
  return fail(Cause::invalid, fmt::format("a message has at most {} words, not {}",
                                          ZES_MOCK_MESSAGE_MAX_WORDS, words));
}

Result<> check_job(const JobSpec& job, std::span<const EngineId> engines) {
  if (job.mode != ZES_MOCK_MODE_NORMAL && job.mode != ZES_MOCK_MODE_BATCH) {
    return fail(Cause::invalid,
                fmt::format("the mode must be 0 (normal) or 1 (batch), not {}", job.mode));
  }
  if (job.slices == 0) return fail(Cause::invalid, "a job needs at least 1 slice");
  const auto width = std::ranges::count(engines, job.engine_class, &EngineId::engine_class);
  if (std::cmp_greater(job.slices, width)) {
    return fail(Cause::invalid,
                fmt::format("the job is wider than the device: it needs {} of its {} {} engines",
                            job.slices, width, class_name(job.engine_class)));
  }
  if (job.slice < std::chrono::microseconds{1} || job.slice > longest_run) {
    return fail(Cause::invalid,
                fmt::format("a slice must take from 1 us to {} s", longest_run.count()));
  }
  if (job.deadline < Duration{} || job.deadline > longest_run) {
    return fail(Cause::invalid, fmt::format("a deadline must be within {} s", longest_run.count()));
  }
  for (const auto& message : job.messages) {
    if (auto checked = check_job_message(message, job.slice); !checked) return checked;
  }
  return {};
}

Result<> check_submitter(const StreamSpec& stream, bool has_parent) {
  if (has_parent || !stream.has(ZES_MOCK_STREAM_DEVICE_ONLY)) return {};
  return fail(Cause::invalid, "the stream is device only, so the host cannot submit to it",
              "give the job a parent");
}

}  // namespace zes::mock
