// zes-top with no subcommand, and `list`.

#include <csignal>

#include "zes-top/commands/commands.hpp"
#include "zes-top/commands/loop.hpp"
#include "zes-top/commands/sample_printer.hpp"
#include "zes-top/screen/live_screen.hpp"
#include "zes-top/source/live_source.hpp"

namespace zes::top {
namespace {

Result<> print_samples(Source& source, const MonitorCommand& command) {
  SamplePrinter printer{command.format, command.count, {}};
  auto map_warning = owner_map_warning();
  // A publisher's clock may stand still, so that its second snapshot never shows.
  int silent_intervals_left = 200;
  const auto print = [&](const Sample& sample) -> Result<bool> {
    map_warning.update(sample.map_problem);
    const bool is_early = !printer.any_value() && !has_value(sample) &&
                          std::ranges::any_of(sample.devices, &DeviceSample::awaits_snapshot);
    if (is_early && silent_intervals_left-- > 0) return true;
    if (sample.absence && printer.is_first() && !command.count) report(*sample.absence);
    return printer.print(sample);
  };
  return run_loop(source, {command.interval}, print).and_then([&] { return printer.outcome(); });
}

Result<> show_screen(LiveSource& source, std::chrono::milliseconds interval) {
  return screen::Terminal::open().and_then([&](const auto& terminal) {
    screen::LiveScreen screen{*terminal, interval};
    const auto show = [&](Sample sample) {
      screen.show(std::move(sample));
      return true;
    };
    const auto wait = [&](Beat& beat) {
      const auto wake = screen.wait(beat);
      if (const auto* card = screen.selected_card())
        source.set_card_in_view(card->identity.address);
      return wake;
    };
    return run_loop(source, screen.first_beat(), show, wait);
  });
}

}  // namespace

Result<> run(const MonitorCommand& command) {
  if (auto open = check_stdout_is_open(); !open) return open;
  const bool full_screen = !command.format && !command.count && screen::terminal_is_usable();
  const Format& format = command.format ? *command.format
                         : full_screen  ? json_format
                                        : table_format;
  const auto source = LiveSource::open(
      command.backend, command.owners, command.exact ? IdleCards::stay_awake : IdleCards::may_sleep,
      {command.device,
       command.interval,
       {.sensors = format.shows_sensors, .calm_entitlement = !full_screen}});
  if (!source) return fail(source.error());
  (*source)->set_max_wait(command.max_wait);
  catch_stop_signals();
  if (auto started = (*source)->start_even_if_silent(); !started) return started;
  return full_screen ? show_screen(**source, command.interval) : print_samples(**source, command);
}

Result<> run(const ListCommand& command) {
  std::signal(SIGPIPE, SIG_IGN);
  return LiveSource::open(command.backend, command.owners, IdleCards::may_sleep, {command.device})
      .and_then([](const auto& source) { return source->list(); })
      .and_then([&](const Sample& cards) { return write_out(command.format->list(cards)); });
}

}  // namespace zes::top
