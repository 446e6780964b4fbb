#include "zes-top/commands/commands.hpp"
#include "zes-top/commands/monitor.hpp"
#include "zes-top/commands/player.hpp"
#include "zes-top/os/console.hpp"
#include "zes-top/screen/screen.hpp"
#include "zes-top/source/sampler.hpp"

namespace zes::top {
namespace {

// Gives the time after which intervals must end to be shown.
Result<WallTime> skip_to(Playback& playback, std::chrono::seconds from) {
  if (from.count() == 0) return WallTime::min();
  const auto read = playback.next();
  if (!read) return fail(read.error());
  const auto& first = *read;
  if (!first || first->time > WallTime::max() - from) return WallTime::max();
  const WallTime start = first->time + from;
  if (!playback.file().seekable()) return start;
  return playback.seek(start, 1).map([&] { return start; });
}

Result<> print_intervals(Playback& playback, const ReplayCommand& command) {
  catch_stop_signals();
  const auto start = skip_to(playback, command.from);
  if (!start) return fail(start.error());
  Result<> outcome = fail(playback.too_short());
  if (command.from.count() != 0) {
    outcome = fail(Cause::unavailable, playback.file().name() + " ends before the time of --from");
  }
  for (std::uint64_t done = 0; done != command.count;) {
    if (!sleep_until({})) return {};
    const auto read = playback.next_interval();
    if (!read) return fail(read.error());
    const auto& sample = *read;
    if (!sample) break;
    if (done == 0 && sample->time <= *start) continue;
    const Format& format = command.format ? *command.format : table_format;
    const auto text = format.sample(*sample, {done++ == 0, output_width()});
    if (auto written = write_out(text); !written) return written;
    if (!outcome) outcome = has_value(*sample) ? Result<>{} : fail(explain_no_value(*sample));
  }
  return outcome;
}

Result<> replay(const ReplayCommand& command) {
  auto playback =
      check_stdout_is_open().and_then([&] { return Playback::open(command.recording); });
  if (!playback) return fail(playback.error());
  const bool full_screen =
      !command.format && !command.count && playback->file().seekable() && screen::is_available();
  if (command.speed && !full_screen) {
    return fail(Cause::invalid,
                "--speed is for the full screen, which needs a terminal and a regular file",
                "without it, every interval is written at once");
  }
  auto outcome = full_screen ? play(*playback, command.from, command.speed.value_or(1))
                             : print_intervals(*playback, command);
  if (outcome || outcome.error().cause != Cause::invalid) playback->warn_of_damage();
  return outcome;
}

}  // namespace

int run(const ReplayCommand& command) {
  const auto result = replay(command);
  return result ? 0 : report(result.error());
}

}  // namespace zes::top
