// `replay` and `report`.

#include <algorithm>

#include "zes-top/commands/commands.hpp"
#include "zes-top/commands/loop.hpp"
#include "zes-top/commands/replay_screen.hpp"
#include "zes-top/commands/sample_printer.hpp"
#include "zes-top/screen/terminal.hpp"

namespace zes::top {
namespace {

Result<std::unique_ptr<RecordingSource>> open_recording(const RecordingChoice& choice) {
  return check_stdout_is_open().and_then(
      [&] { return RecordingSource::open(choice.file, choice.device, choice.owners); });
}

// Gives the time after which intervals must end to be shown.
Result<WallTime> skip_to(RecordingSource& source, std::chrono::seconds from) {
  if (from.count() == 0) return WallTime::min();
  const auto read = source.next();
  if (!read) return fail(read.error());
  const auto& first = *read;
  if (!first || first->time > WallTime::max() - from) return WallTime::max();
  const WallTime start = first->time + from;
  if (!source.file().seekable()) return start;
  return source.seek(start, 1).map([&] { return start; });
}

Result<> print_intervals(RecordingSource& source, const ReplayCommand& command) {
  catch_stop_signals();
  const auto start = skip_to(source, command.from);
  if (!start) return fail(start.error());
  auto too_short = source.too_short();
  if (command.from.count() != 0)
    too_short.reason = source.file().name() + " ends before the time of --from";

  SamplePrinter printer{command.format, command.count, fail(too_short)};
  const auto print = [&](const Sample& sample) -> Result<bool> {
    const bool is_early = printer.is_first() && sample.time <= *start;
    return sample.interval.count() == 0 || is_early ? true : printer.print(sample);
  };
  return run_loop(source, {}, print).and_then([&] {
    return is_stop_requested() ? Result<>{} : printer.outcome();
  });
}

}  // namespace

Result<> run(const ReplayCommand& command) {
  const auto opened = open_recording(command.recording);
  if (!opened) return fail(opened.error());
  auto& source = **opened;
  source.set_max_wait(command.max_wait);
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

Result<> run(const ReportCommand& command) {
  const auto opened = open_recording(command.recording);
  if (!opened) return fail(opened.error());
  auto& source = **opened;
  UsageCounter counter{command.billed};
  bool any_interval = false;
  const auto count = [&](Sample sample) {
    any_interval |= sample.interval.count() != 0;
    counter.add(std::move(sample));
    return true;
  };
  if (auto counted = run_loop(source, {}, count); !counted) return counted;
  if (const auto damage = source.damage()) report(*damage);
  if (!any_interval) return fail(source.too_short());

  const auto usage = counter.usage();
  catch_stop_signals();
  if (auto written = write_out(command.format->report(usage)); !written) return written;
  if (std::ranges::any_of(usage.cards, [](const auto& card) { return card.measured_s > 0; }))
    return {};
  return fail(Cause::unavailable, source.file().name() + " has no engine data");
}

}  // namespace zes::top
