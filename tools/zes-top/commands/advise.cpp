#include <unistd.h>

#include <algorithm>

#include <fmt/core.h>

#include "backend/sysfs/kernel_driver.hpp"
#include "support/setting.hpp"
#include "zes-top/commands/commands.hpp"
#include "zes-top/commands/loop.hpp"
#include "zes-top/commands/reading.hpp"
#include "zes-top/output/advice.hpp"
#include "zes-top/source/live_source.hpp"

namespace zes::top {
namespace {

// Long enough for a steady share, and with several samples in case one is spoilt.
constexpr std::chrono::milliseconds watch_interval{1000};
constexpr int watched_samples = 3;

Result<std::unique_ptr<Source>> open_source(const AdviseCommand& command) {
  const auto& given = command.monitor;
  if (command.recording) return open_for_playing(*command.recording);
  auto live =
      LiveSource::open(given.backend, given.owners, IdleCards::may_sleep,
                       {given.device, watch_interval, {.sensors = false, .processes = false}});
  if (!live) return fail(live.error());
  return (*live)->start_even_if_silent().map(
      [&]() -> std::unique_ptr<Source> { return std::move(*live); });
}

void add_commands(CardAdvice& card) {
  const auto* kind = sysfs::find_driver_kind(card.identity.driver);
  if (kind == nullptr) return;
  // Whoever came through sudo will paste them into a shell without rights.
  const bool is_root = ::getuid() == 0 && setting("SUDO_UID").empty();
  card.caveat = kind->quantum_caveat;
  for (auto& change : card.changes) {
    const auto files = quantum_files(*kind, card.identity.address, change.function.number);
    const auto write = [&](std::uint64_t ms) {
      return fmt::format("echo {} | {}tee {}", ms, is_root ? "" : "sudo ", files);
    };
    change.command = write(change.new_ms);
    change.undo = write(change.old_ms);
  }
}

}  // namespace

Result<> run(const AdviseCommand& command) {
  const auto source = check_stdout_is_open().and_then([&] { return open_source(command); });
  if (!source) return fail(source.error());
  (*source)->set_max_wait(command.monitor.max_wait);
  AdviceReport report{.max_wait = command.monitor.max_wait};
  Adviser adviser;
  std::optional<Error> absence;
  int samples = 0;
  const auto watch = [&](const Sample& sample) {
    adviser.add(sample);
    report.simulated |= sample.simulated;
    absence = sample.absence;
    return command.recording || ++samples < watched_samples;
  };
  const Beat beat = command.recording ? Beat{} : Beat{watch_interval};
  if (auto watched = run_loop(**source, beat, watch); !watched) return watched;

  report.cards = adviser.advice();
  if (report.cards.empty())
    return fail(absence.value_or(Error{Cause::unavailable, "no GPU was seen"}));
  std::ranges::for_each(report.cards, add_commands);
  const bool as_json = command.monitor.format == &json_format;
  return write_out(as_json ? advice_json(report) : advice_text(report, output_width()))
      .and_then([&]() -> Result<> {
        const auto is_judged = [](const CardAdvice& card) { return !card.problem; };
        if (std::ranges::any_of(report.cards, is_judged)) return {};
        return fail(Cause::unavailable, "no card's waits are known");
      });
}

}  // namespace zes::top
