#include <algorithm>
#include <utility>

#include "zes-top/commands/commands.hpp"
#include "zes-top/os/console.hpp"
#include "zes-top/output/formats.hpp"
#include "zes-top/source/playback.hpp"

namespace zes::top {
namespace {

Result<Usage> sum_up(Playback& playback) {
  UsageCounter counter;
  bool any_interval = false;
  while (true) {
    auto read = playback.next();
    if (!read) return fail(read.error());
    auto& sample = *read;
    if (!sample) break;
    any_interval = any_interval || sample->interval.count() != 0;
    counter.add(std::move(*sample), playback.readings());
  }
  playback.warn_of_damage();
  if (!any_interval) return fail(playback.too_short());
  return counter.usage();
}

Result<> write_report(const ReportCommand& command) {
  auto playback =
      check_stdout_is_open().and_then([&] { return Playback::open(command.recording); });
  if (!playback) return fail(playback.error());
  const auto usage = sum_up(*playback);
  if (!usage) return fail(usage.error());
  catch_stop_signals();
  if (auto written = write_out(command.format->report(*usage)); !written) return written;
  if (std::ranges::any_of(usage->cards, [](const auto& card) { return card.measured_s > 0; }))
    return {};
  return fail(Cause::unavailable, playback->file().name() + " has no engine data");
}

}  // namespace

int run(const ReportCommand& command) {
  const auto result = write_report(command);
  return result ? 0 : report(result.error());
}

}  // namespace zes::top
