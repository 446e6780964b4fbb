#include <algorithm>

#include <fmt/core.h>

#include "zes-top/commands/books.hpp"
#include "zes-top/commands/commands.hpp"
#include "zes-top/commands/reading.hpp"
#include "zes-top/os/console.hpp"
#include "zes-top/os/signals.hpp"

namespace zes::top {

Result<> run(const ReportCommand& command) {
  const auto& choice = command.recording;
  const auto window = prepare_reading(choice);
  if (!window) return fail(window.error());
  const auto owners = OwnerMap::open(choice.owners);
  if (!owners) return fail(owners.error());
  const std::string name = choice.files.size() > 1       ? "the input"
                           : choice.files.front() == "-" ? "stdin"
                                                         : choice.files.front();

  Bookkeeper books{command.billed, *window, command.split};
  BookReader reader{books, command.billed, choice.owners ? &*owners : nullptr,
                    CardFilter{choice.device}};
  const auto periods = reader.read(choice.files, *window)
                           .and_then([&] { return reader.filter.check_seen(name); })
                           .and_then([&] { return books.finish(); });
  if (!periods) return fail(periods.error());
  if (books.missing().count() > 0) {
    report({Cause::failed,
            fmt::format(
                "{} s in the middle of a recording are in none of the files, and are not billed",
                std::chrono::round<std::chrono::seconds>(books.missing()).count())});
  }
  if (periods->empty()) {
    return fail(
        Cause::unavailable,
        name + (choice.since || choice.until ? " has no interval in the time of --since and --until"
                                             : " ends before its first interval does"));
  }

  catch_stop_signals();
  bool has_data = false;
  for (bool is_first = true; const auto& [start, sums] : *periods) {
    auto usage = sums.usage(command.billed);
    if (command.split != Split::none) {
      usage.period = local_time(start, true).substr(0, command.split == Split::day ? 10 : 7);
    }
    std::erase_if(usage.cards,
                  [&](const auto& card) { return !reader.filter.admits(card.identity.address); });
    has_data |=
        std::ranges::any_of(usage.cards, [](const auto& card) { return card.measured_s > 0; });
    const PrintOptions options{.with_header = std::exchange(is_first, false)};
    if (auto written = write_out(command.format->report(usage, options)); !written) return written;
  }
  return has_data ? Result<>{} : fail(Cause::unavailable, name + " has no engine data");
}

}  // namespace zes::top
