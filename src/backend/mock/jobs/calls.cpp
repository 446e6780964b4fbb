#include "backend/mock/jobs/calls.hpp"

#include "backend/mock/control_call.hpp"
#include "backend/mock/jobs/c_structs.hpp"
#include "backend/mock/jobs/waiting.hpp"

namespace zes::mock {
namespace {

// `action` takes the machine and the handle's card, and gives a Result<>.
template <typename Action>
zes_mock_result_t on_handle(Handle handle, decltype(&no_such_job) unknown, Action action) noexcept {
  return on_machine([&](const Machine& machine) -> Result<> {
    if (card_of(handle) >= machine.cards.size()) return unknown(handle);
    return action(machine, *machine.cards[card_of(handle)]);
  });
}

zes_mock_result_t on_host(Handle handle, decltype(&no_such_job) unknown,
                          Result<> (Host::*call)(Handle)) {
  return on_handle(handle, unknown, [&](const Machine&, MockCard& card) {
    return card.with_host([&](Host& host) { return (host.*call)(handle); });
  });
}

// `ask` is an action that gives a Result<JobReport>.
template <typename Ask>
zes_mock_result_t tell_of_job(Handle job, zes_mock_job_info_t* info, Ask ask) {
  return on_handle(job, no_such_job, [&](const Machine& machine, MockCard& card) {
    return check_info(info)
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
  return on_host(stream, no_such_stream, &Host::execute_stream);
}

zes_mock_result_t destroy_stream(zes_mock_stream_t stream) {
  return on_host(stream, no_such_stream, &Host::destroy_stream);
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
  return tell_of_job(job, info, [&](const Machine&, MockCard& card) {
    return card.with_host([&](Host& host) { return host.report(job); });
  });
}

zes_mock_result_t wait_job(zes_mock_job_t job, std::uint64_t timeout_us,
                           zes_mock_job_info_t* info) {
  return tell_of_job(job, info, [&](const Machine& machine, MockCard& card) {
    return wait_for_job(machine, card, job, timeout_us);
  });
}

zes_mock_result_t release_job(zes_mock_job_t job) {
  return on_host(job, no_such_job, &Host::release);
}

}  // namespace

void* job_function_named(std::string_view name) {
  if (name == "zesMockSetTimeSlice") return as<zes_mock_set_time_slice_fn>(set_time_slice);
  if (name == "zesMockCreateStream") return as<zes_mock_create_stream_fn>(create_stream);
  if (name == "zesMockExecuteStream") return as<zes_mock_execute_stream_fn>(execute_stream);
  if (name == "zesMockDestroyStream") return as<zes_mock_destroy_stream_fn>(destroy_stream);
  if (name == "zesMockSubmitJob") return as<zes_mock_submit_job_fn>(submit_job);
  if (name == "zesMockGetJobInfo") return as<zes_mock_get_job_info_fn>(get_job_info);
  if (name == "zesMockWaitJob") return as<zes_mock_wait_job_fn>(wait_job);
  if (name == "zesMockReleaseJob") return as<zes_mock_release_job_fn>(release_job);
  return nullptr;
}

}  // namespace zes::mock
