#include <algorithm>
#include <array>
#include <limits>

#include <fmt/core.h>

#include "backend/mock/file_sections.hpp"
#include "zes/mock_workload.h"

namespace zes::mock {
namespace {

constexpr std::size_t max_file_streams = 256;
constexpr std::size_t max_file_jobs = 1024;
constexpr double max_steps_per_second = 50'000;
// A TomlValue holds every number as a double.
constexpr std::int64_t max_exact_integer = (std::int64_t{1} << 53) - 1;

std::uint32_t read_u32(const TomlValue& value, std::uint32_t otherwise = 0) {
  return static_cast<std::uint32_t>(
      value.integer(0, std::numeric_limits<std::uint32_t>::max()).value_or(otherwise));
}

std::vector<TomlValue> one_or_many(const TomlValue& value) {
  return value && !value.is_array() ? std::vector{value} : value.array();
}

// The names of a device's streams, or of its jobs, so far.
class Names {
 public:
  explicit Names(std::string_view kind) : kind_{kind} {}

  void add(const TomlValue& value, std::size_t index) {
    const auto name = value.string();
    if (!name || indices_.emplace(*name, index).second) return;
    value.reject(fmt::format("two {}s are named {}", kind_, in_quotes(*name)));
  }

  std::optional<std::size_t> find(const TomlValue& value, std::string_view where) const {
    const auto name = value.string();
    if (!name) return std::nullopt;
    if (const auto found = indices_.find(*name); found != indices_.end()) return found->second;
    value.reject(fmt::format("no {} {} is named {}", kind_, where, in_quotes(*name)));
    return std::nullopt;
  }

 private:
  std::string_view kind_;
  std::map<std::string, std::size_t> indices_;
};

std::uint32_t read_stream_flags(const TomlValue& value) {
  // In the order of their bits.
  constexpr std::array<std::string_view, 6> names{"fast-launch", "fast-sync",    "persistent",
                                                  "huge",        "cpu-schedule", "device-only"};
  static_assert(1U << (names.size() - 1) == ZES_MOCK_STREAM_DEVICE_ONLY);
  std::uint32_t flags = 0;
  for (const auto& item : one_or_many(value)) {
    flags |= item.is_string() ? 1U << item.choice(names).value_or(0) : read_u32(item);
  }
  return flags;
}

Repetition read_repetition(const TomlValue& table) {
  const auto period = read_milliseconds(table["every_ms"]);
  const auto count = table["count"].integer(1, max_exact_integer);
  const auto until = read_seconds(table["until_s"]);
  Repetition repetition{.start = read_seconds(table["at_s"]).value_or(Duration{}),
                        .period = period.value_or(Duration{}),
                        .until = until.value_or(never)};
  if (count) {
    repetition.count = static_cast<std::uint64_t>(*count);
  } else if (period) {
    repetition.count = Repetition::endless;
  } else if (until) {
    table["until_s"].reject("'until_s' needs 'every_ms' or 'count'");
  }
  if (repetition.until <= repetition.start) {
    table["until_s"].reject("'until_s' must be later than 'at_s'");
  }
  return repetition;
}

void refuse_repetition(const TomlValue& table, std::string_view reason) {
  for (const auto* key : {"at_s", "every_ms", "count", "until_s"}) {
    if (table[key]) table[key].reject(fmt::format("{}, so it takes no '{}'", reason, key));
  }
}

// When the jobs of a persistent stream are launched. Nothing for another stream.
std::optional<Repetition> read_executions(const TomlValue& table, const StreamSpec& stream) {
  if (!stream.has(ZES_MOCK_STREAM_PERSISTENT)) {
    if (table) table.reject("'execute' needs a stream that is 'persistent'");
    return std::nullopt;
  }
  table.allow_keys({"at_s", "every_ms", "count", "until_s"});
  return table ? read_repetition(table) : Repetition{.count = 0};
}

MessageSpec read_job_message(const TomlValue& table) {
  table.allow_keys({"at_ms", "service", "words"});
  MessageSpec message{.at = read_milliseconds(table["at_ms"]).value_or(Duration{}),
                      .service = read_u32(table["service"].required())};
  for (const auto& item : one_or_many(table["words"])) {
    const auto word = item.integer(0, max_exact_integer);
    message.words.push_back(static_cast<std::uint64_t>(word.value_or(0)));
  }
  return message;
}

JobSpec read_work(const TomlValue& table) {
  constexpr std::array<std::string_view, 2> modes{"normal", "batch"};
  const auto name = table["class"].required().string().value_or("");
  const auto mode = table["mode"];
  JobSpec job{
      .engine_class = accept(table["class"], parse_engine_class(name)).value_or(EngineClass{}),
      .slices = read_u32(table["slices"], 1),
      .slice = read_milliseconds(table["slice_ms"].required(), 0.001).value_or(Duration{}),
      .mode = mode.is_string() ? static_cast<std::uint32_t>(mode.choice(modes).value_or(0))
                               : read_u32(mode),
      .barrier = table["barrier"].boolean().value_or(false),
      .deadline = read_milliseconds(table["deadline_ms"], 0.001).value_or(Duration{})};
  for (const auto& item : table["messages"].tables()) {
    job.messages.push_back(read_job_message(item));
  }
  return job;
}

// The most launches that one second can hold, in the long run.
double launch_rate(const PlannedJob& planned, std::span<const PlannedJob> earlier) {
  const auto* root = &planned;
  while (root->parent) root = &earlier[*root->parent];
  auto gap = root->repetition.period;
  if (gap == Duration{}) gap = root->job.slice;
  if (root->repetition.period == Duration{} && root->job.deadline != Duration{}) {
    gap = std::min(gap, root->job.deadline);
  }
  return std::min(static_cast<double>(root->repetition.count),
                  std::chrono::duration<double>{1} / gap);
}

double steps_per_launch(const PlannedJob& planned) {
  auto steps = planned.job.slices + planned.waits.size();
  for (const auto& message : planned.job.messages) {
    steps += 1 + message.words.size() / (ZES_MOCK_PACKET_WORDS - 1);
  }
  return static_cast<double>(steps);
}

}  // namespace

void JobReader::read(const TomlValue& device, DeviceSpec& spec, std::uint32_t most_vfs) {
  Names streams{"stream"};
  std::vector<std::optional<Repetition>> executions;
  for (const auto& table : at_most(max_file_streams, "streams", device["stream"])) {
    table.allow_keys({"name", "function", "priority", "flags", "execute"});
    streams.add(table["name"].required(), spec.streams.size());
    spec.streams.push_back({.function = read_function_number(table["function"], most_vfs),
                            .priority = read_u32(table["priority"]),
                            .flags = read_stream_flags(table["flags"])});
    executions.push_back(read_executions(table["execute"], spec.streams.back()));
  }

  Names jobs{"job"};
  for (const auto& table : at_most(max_file_jobs, "jobs", device["job"])) {
    table.allow_keys({"name", "stream", "class", "slices", "slice_ms", "mode", "barrier",
                      "deadline_ms", "waits", "parent", "messages", "at_s", "every_ms", "count",
                      "until_s"});
    const auto stream = streams.find(table["stream"].required(), "of this device");
    if (!stream) return;
    PlannedJob job{.stream = *stream,
                   .job = read_work(table),
                   .parent = jobs.find(table["parent"], "before this one")};
    for (const auto& item : one_or_many(table["waits"])) {
      if (const auto other = jobs.find(item, "before this one")) job.waits.push_back(*other);
    }
    if (const auto& execution = executions[*stream]) {
      refuse_repetition(table, "the job runs when its persistent stream is executed");
      if (job.parent) table["parent"].reject("a job on a persistent stream takes no 'parent'");
      job.repetition = *execution;
    } else if (job.parent) {
      refuse_repetition(table, "the job is launched by its parent");
    } else {
      job.repetition = read_repetition(table);
    }
    if (const auto checked = spec.check_planned_job(job); !checked) {
      table.reject(describe(checked.error()));
      return;
    }

    steps_per_second_ += launch_rate(job, spec.jobs) * steps_per_launch(job);
    if (steps_per_second_ > max_steps_per_second) {
      table.reject(
          fmt::format("the jobs up to here can start {:.0f} slices, waits and packets a second, "
                      "which is over {:.0f}; use fewer and longer jobs",
                      steps_per_second_, max_steps_per_second));
    }
    jobs.add(table["name"], spec.jobs.size());
    spec.jobs.push_back(std::move(job));
  }
}

}  // namespace zes::mock
