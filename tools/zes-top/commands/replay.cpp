#include <fmt/core.h>

#include "zes-top/commands/commands.hpp"
#include "zes-top/commands/loop.hpp"
#include "zes-top/commands/reading.hpp"
#include "zes-top/commands/replay_screen.hpp"
#include "zes-top/commands/sample_printer.hpp"
#include "zes-top/screen/terminal.hpp"

namespace zes::top {
namespace {

// Gives the position after which intervals must end to be shown.
Result<WallTime> skip_to(RecordingSource& source, std::chrono::seconds from) {
  if (from.count() == 0) return WallTime::min();
  const auto read = source.next();
  if (!read) return fail(read.error());
  const auto& first = *read;
  if (!first || source.file().position() > WallTime::max() - from) return WallTime::max();
  const WallTime start = source.file().position() + from;
  if (!source.file().seekable()) return start;
  return source.seek(start, 1).map([&] { return start; });
}

Result<> print_intervals(RecordingSource& source, const ReplayCommand& command) {
  catch_stop_signals();
  const auto start = skip_to(source, command.from);
  if (!start) return fail(start.error());
  auto too_short = source.too_short();
  if (command.recording.since || command.recording.until) {
    too_short.reason = source.file().name() + " has no interval in the time of --since and --until";
  }
  if (command.from.count() != 0)
    too_short.reason = source.file().name() + " ends before the time of --from";

  SamplePrinter printer{command.format, command.count, fail(too_short)};
  const auto print = [&](const Sample& sample) -> Result<bool> {
    const bool is_early = printer.is_first() && source.file().position() <= *start;
    return sample.interval.count() == 0 || is_early ? true : printer.print(sample);
  };
  return run_loop(source, {}, print).and_then([&] {
    return is_stop_requested() ? Result<>{} : printer.outcome();
  });
}

}  // namespace

Result<> run(const ReplayCommand& command) {
  const auto opened = open_for_playing(command.recording);
  if (!opened) return fail(opened.error());
  auto& source = **opened;
  source.set_max_wait(command.max_wait);
  if (command.from_is_like_a_time) {
    const auto minutes = std::chrono::floor<std::chrono::minutes>(command.from);
    report({Cause::failed,
            fmt::format("--from is taken as {} min {} s into the recording", minutes.count(),
                        (command.from - minutes).count()),
            "for a time of day, use --since"});
  }
  const bool full_screen =
      !command.format && !command.count && source.file().seekable() && screen::terminal_is_usable();
  if (command.speed && !full_screen) {
    return fail(Cause::invalid,
                "--speed is for the full screen, which needs a terminal and a regular file",
                "without it, every interval is written at once");
  }
  auto outcome = full_screen ? play(source, command.from, command.speed.value_or(1))
                             : print_intervals(source, command);
  if (const auto damage = source.damage();
      damage && (outcome || outcome.error().cause != Cause::invalid)) {
    report(*damage);
  }
  return outcome;
}

}  // namespace zes::top
