#include "backend/mock/jobs/c_structs.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace zes::mock {
namespace {

static_assert(ZES_MOCK_JOB_GENERAL_FAILURE == static_cast<int>(JobStatus::general_failure));

// Far more than any later header will need. Beyond it, `size` was not set.
constexpr std::size_t longest_struct = 4096;

tl::unexpected<Error> null_in_desc(std::string_view what) {
  return fail(Cause::invalid, fmt::format("the job's {} is null", what));
}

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

}  // namespace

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

Result<> check_info(const zes_mock_job_info_t* info) { return check_struct(info, "info"); }

void fill_info(zes_mock_job_info_t& info, const JobReport& report) {
  info.finished = report.finished ? 1 : 0;
  info.status = static_cast<zes_mock_job_status_t>(report.status);
  info.launched = info.fenced = {UINT64_MAX, UINT64_MAX};
  if (const auto& times = report.times) {
    info.launched = {times->on_device_us, whole_us(times->since_launch)};
    info.fenced = {times->on_device_us, whole_us(times->since_fence)};
  }
  std::ranges::copy(report.reply, std::begin(info.reply));
}

}  // namespace zes::mock
