// The C functions of zes/mock_workload.h for time slices, streams and jobs.

#include <algorithm>

#include <fmt/core.h>

#include "backend/mock/control.hpp"
#include "zes/mock_workload.h"

namespace zes::mock {
namespace {

static_assert(ZES_MOCK_JOB_GENERAL_FAILURE == static_cast<int>(JobStatus::general_failure));

// Far more than any later header will need. Beyond it, `size` was not set.
constexpr std::size_t longest_struct = 4096;

tl::unexpected<Error> null_in_desc(std::string_view what) {
  return fail(Cause::invalid, fmt::format("the job's {} is null", what));
}

// A struct from a later header is longer, and its tail is left alone.
template <typename Struct>
Result<> check_struct(const Struct* given, std::string_view what) {
  if (!given) return null_in_desc(what);
  if (given->size >= sizeof(Struct) && given->size <= longest_struct) return {};
  return fail(Cause::invalid, fmt::format("the size of the job's {} is {}", what, given->size),
              fmt::format("set it to the struct's sizeof, {}", sizeof(Struct)));
}

Result<MessageSpec> read_job_message(const zes_mock_job_message_t& message) {
  if (auto fits = check_message_size(message.word_count); !fits) return fail(fits.error());
  if (message.word_count > 0 && !message.words) return null_in_desc("message's list of words");
  const std::span words{message.words, message.word_count};
  return MessageSpec{from_us(message.at_us), message.service, {words.begin(), words.end()}};
}

// The waits still point into the caller's memory.
Result<Submission> read_desc(const zes_mock_job_desc_t* desc) {
  if (auto usable = check_struct(desc, "description"); !usable) return fail(usable.error());
  if (!desc->engine_class) return null_in_desc("engine class");
  if (desc->wait_count > 0 && !desc->waits) return null_in_desc("list of waits");
  if (desc->message_count > 0 && !desc->messages) return null_in_desc("list of messages");
  const auto engine_class = parse_engine_class(desc->engine_class);
  if (!engine_class) return fail(engine_class.error());

  Submission submission{.job = {.engine_class = *engine_class,
                                .slices = desc->slices,
                                .slice = from_us(desc->slice_us),
                                .mode = desc->mode,
                                .barrier = desc->barrier != 0,
                                .deadline = from_us(desc->deadline_us),
                                .measure = desc->measure != 0},
                        .parent = desc->parent,
                        .waits = {desc->waits, desc->wait_count}};
  for (const auto& given : std::span{desc->messages, desc->message_count}) {
    auto message = read_job_message(given);
    if (!message) return fail(message.error());
    submission.job.messages.push_back(std::move(*message));
  }
  return submission;
}

void fill_info(zes_mock_job_info_t& info, const JobReport& report) {
  info.finished = report.finished ? 1 : 0;
  info.status = static_cast<zes_mock_job_status_t>(report.status);
  info.launched = info.fenced = {UINT64_MAX, UINT64_MAX};
  if (const auto& times = report.times) {
    info.launched = {times->on_device_us, to_us(times->since_launch)};
    info.fenced = {times->on_device_us, to_us(times->since_fence)};
  }
  std::ranges::copy(report.reply, std::begin(info.reply));
}

// `action` takes the machine and the handle's card, and gives a Result<>.
template <typename Action>
zes_mock_result_t on_handle(Handle handle, decltype(&no_such_job) unknown, Action action) {
  return on_machine([&](const Machine& machine) -> Result<> {
    if (card_of(handle) >= machine.cards.size()) return unknown(handle);
    return action(machine, *machine.cards[card_of(handle)]);
  });
}

zes_mock_result_t on_program_jobs(Handle handle, decltype(&no_such_job) unknown,
                                  Result<> (ProgramJobs::*call)(Handle)) {
  return on_handle(handle, unknown, [&](const Machine&, MockCard& card) {
    return card.with_program_jobs([&](ProgramJobs& jobs) { return (jobs.*call)(handle); });
  });
}

// `ask` is an action that gives a Result<JobReport>.
template <typename Ask>
zes_mock_result_t write_job_info(Handle job, zes_mock_job_info_t* info, Ask ask) {
  return on_handle(job, no_such_job, [&](const Machine& machine, MockCard& card) {
    return check_struct(info, "info")
        .and_then([&] { return ask(machine, card); })
        .map([&](const JobReport& found) { fill_info(*info, found); });
  });
}

zes_mock_result_t set_time_slice(const char* device, std::uint32_t function,
                                 std::uint32_t quantum_ms, std::uint32_t keep_idle_turn) {
  return on_device(device, [&](MockCard& card) {
    return check_function(function).and_then([&] {
      return card.request(SetTimeSlice{function, quantum_ms, keep_idle_turn != 0});
    });
  });
}

zes_mock_result_t create_stream(const char* device, std::uint32_t function, std::uint32_t priority,
                                std::uint32_t flags, zes_mock_stream_t* stream) {
  return on_device(device, [&](MockCard& card) -> Result<> {
    if (!stream) return fail(Cause::invalid, "the place for the stream is null");
    return card.create_stream({function, priority, flags}).map([&](Handle made) {
      *stream = made;
    });
  });
}

zes_mock_result_t execute_stream(zes_mock_stream_t stream) {
  return on_program_jobs(stream, no_such_stream, &ProgramJobs::execute_stream);
}

zes_mock_result_t destroy_stream(zes_mock_stream_t stream) {
  return on_program_jobs(stream, no_such_stream, &ProgramJobs::destroy_stream);
}

zes_mock_result_t submit_job(zes_mock_stream_t stream, const zes_mock_job_desc_t* desc,
                             zes_mock_job_t* job) {
  return on_handle(stream, no_such_stream, [&](const Machine&, MockCard& card) -> Result<> {
    auto submission = read_desc(desc);
    if (!submission) return fail(submission.error());
    submission->wants_fence = job != nullptr;
    return card.submit(stream, std::move(*submission)).map([&](Handle made) {
      if (job) *job = made;
    });
  });
}

zes_mock_result_t get_job_info(zes_mock_job_t job, zes_mock_job_info_t* info) {
  return write_job_info(job, info, [&](const Machine&, MockCard& card) {
    return card.with_program_jobs([&](ProgramJobs& jobs) { return jobs.report(job); });
  });
}

zes_mock_result_t wait_job(zes_mock_job_t job, std::uint64_t timeout_us,
                           zes_mock_job_info_t* info) {
  return write_job_info(job, info, [&](const Machine& machine, MockCard& card) {
    return wait_for_job(machine, card, job, timeout_us);
  });
}

zes_mock_result_t release_job(zes_mock_job_t job) {
  return on_program_jobs(job, no_such_job, &ProgramJobs::release);
}

}  // namespace

void* job_function_named(std::string_view name) {
  if (name == "zesMockSetTimeSlice") return address_as<zes_mock_set_time_slice_fn>(set_time_slice);
  if (name == "zesMockCreateStream") return address_as<zes_mock_create_stream_fn>(create_stream);
  if (name == "zesMockExecuteStream") return address_as<zes_mock_execute_stream_fn>(execute_stream);
  if (name == "zesMockDestroyStream") return address_as<zes_mock_destroy_stream_fn>(destroy_stream);
  if (name == "zesMockSubmitJob") return address_as<zes_mock_submit_job_fn>(submit_job);
  if (name == "zesMockGetJobInfo") return address_as<zes_mock_get_job_info_fn>(get_job_info);
  if (name == "zesMockWaitJob") return address_as<zes_mock_wait_job_fn>(wait_job);
  if (name == "zesMockReleaseJob") return address_as<zes_mock_release_job_fn>(release_job);
  return nullptr;
}

}  // namespace zes::mock
