#include "zes-top/commands/reading.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "zes-top/os/console.hpp"
#include "zes-top/os/privileges.hpp"

namespace zes::top {
namespace {

// A pipe cannot be read twice, so it is taken to end now.
WallTime end_of(const std::vector<std::string>& paths, WallTime now) {
  std::optional<WallTime> end;
  for (const auto& path : paths) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored) &&
        !std::filesystem::is_directory(path, ignored))
      return now;
    if (auto tape = Tape::open(path)) {
      const auto last = tape->span() ? tape->latest() : now;
      end = std::max(last, end.value_or(last));
    }
  }
  return end.value_or(now);
}

Result<WallTime> read_time(const char* flag, const std::string& text, WallTime now,
                           WallTime anchor) {
  return parse_time(text, now, anchor)
      .map([&](WallTime time) {
        if (lacks_date(text)) {
          report({Cause::failed,
                  fmt::format("{} {} is taken as {}", flag, text, local_time(time, true))});
        }
        return time;
      })
      .map_error([&](Error error) {
        error.reason = fmt::format("{}: {}", flag, error.reason);
        return error;
      });
}

}  // namespace

Result<Window> prepare_reading(const RecordingChoice& choice) {
  if (auto open = check_stdout_is_open(); !open) return fail(open.error());
  if (is_privileged()) {
    if (auto dropped = drop_privileges(); !dropped) return fail(dropped.error());
  }
  if (std::error_code ignored; choice.files.front() == service_history &&
                               !std::filesystem::exists(service_history, ignored)) {
    return fail(Cause::invalid, fmt::format("there is no history in {}", service_history),
                "name a recording, or start the service: sudo systemctl enable --now zes-top");
  }
  const auto now = std::chrono::system_clock::now();
  const bool needs_end =
      lacks_date(choice.since.value_or("")) || lacks_date(choice.until.value_or(""));
  auto anchor = needs_end ? end_of(choice.files, now) : now;
  Window window;
  if (choice.since) {
    const auto since = read_time("--since", *choice.since, now, anchor);
    if (!since) return fail(since.error());
    window.since = *since;
  }
  if (choice.until) {
    // The first after --since. A day may have 23 or 25 hours.
    if (choice.since) {
      anchor = window.since + std::chrono::hours{22};
      if (parse_time(*choice.until, now, anchor).value_or(anchor) <= window.since)
        anchor += std::chrono::hours{3};
    }
    const auto until = read_time("--until", *choice.until, now, anchor);
    if (!until) return fail(until.error());
    window.until = *until;
  }
  if (window.since < window.until) return window;
  return fail(Cause::invalid, "--until is not after --since",
              "a day or a month stands for its start");
}

Result<std::unique_ptr<RecordingSource>> open_for_playing(const RecordingChoice& choice) {
  return prepare_reading(choice).and_then([&](Window window) {
    return RecordingSource::open(choice.files.front(), choice.device, choice.owners, window);
  });
}

}  // namespace zes::top
