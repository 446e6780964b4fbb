#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <utility>

#include "zes-top/cli/intel_gpu_top_arguments.hpp"
#include "zes-top/commands/commands.hpp"
#include "zes-top/commands/loop.hpp"
#include "zes-top/os/privileges.hpp"
#include "zes-top/source/live_source.hpp"

namespace zes::top::igt {
namespace {

Result<> send_output_to(const std::string& path) {
  if (path == "-") return check_stdout_is_open();
  auto file = open_as_user(path, O_WRONLY | O_CREAT | O_TRUNC);
  if (!file) return fail(file.error());
  if (file->get() == STDOUT_FILENO) {
    return fail(Cause::failed, "cannot write the output: standard output is closed");
  }
  if (::dup2(file->get(), STDOUT_FILENO) < 0) return fail(error_from_errno(errno, path));
  return {};
}

// An interval that cannot be measured is left out, since these shapes have no place for a reason.
// It is no failure unless the cause lasts, or no interval was measured.
Result<> write_records(Source& source, Formatter& formatter, const Arguments& arguments) {
  std::uint64_t done = 0;
  bool any_written = false;
  bool in_gap = false;
  const auto write = [&](const Sample& sample) -> Result<bool> {
    const auto record = make_record(sample.devices.at(0), sample.interval, arguments.physical);
    const bool was_in_gap = std::exchange(in_gap, !record);
    if (record) {
      if (const auto& partial = sample.devices.at(0).partial; partial && !any_written) {
        report({Cause::failed, "showing the sum of the visible processes: " + partial->cause.reason,
                partial->cause.remedy});
      }
      if (auto written = write_out(formatter.next(*record)); !written) return fail(written.error());
      any_written = true;
    } else if (const auto& error = record.error(); error.cause != Cause::unavailable) {
      return fail(error.cause, "no engine data: " + error.reason, error.remedy);
    } else if (!was_in_gap) {
      report({error.cause, "leaving out a sample: " + error.reason, error.remedy});
    }
    return ++done != arguments.count;
  };
  if (arguments.count == 0U) return {};
  auto outcome = run_loop(source, {arguments.interval, first_interval}, write);
  return outcome && in_gap && !any_written ? fail(Cause::unavailable, "no engine data") : outcome;
}

Result<> show_gpu(const Sysman& sysman, std::span<const Gpu> gpus, const Arguments& arguments) {
  const auto choice = choose_gpu(gpus, arguments.filter);
  if (!choice) return fail(choice.error());
  LiveSource source{sysman,
                    {.device = *choice, .extras = {.profiles = false, .entitlement = false}}};
  if (auto started = source.start(); !started) return started;

  Formatter formatter{arguments.style, arguments.bare, ::isatty(STDOUT_FILENO) != 0};
  const auto outcome = write_records(source, formatter, arguments);
  const auto ended = write_out(formatter.end());
  return outcome ? ended : outcome;
}

// The library's own default is the exact power mode, which gives every sample its numbers.
Result<> carry_out(const Arguments& arguments) {
  if (arguments.help) return write_out(usage());
  if (auto checked = check_settings_apply(); !checked) return checked;
  if (auto sent = send_output_to(arguments.output); !sent) return sent;

  catch_stop_signals();
  // Consumers that run under timeout(1) close the JSON themselves, and would trip over a "]".
  std::signal(SIGTERM, SIG_DFL);
  const auto sysman = Sysman::open();
  if (!sysman) return fail(sysman.error());
  if (sysman->is_simulated()) report({Cause::failed, "this data is simulated (ZES_SHIM_BACKEND)"});
  const auto gpus = find_gpus(*sysman);
  if (!gpus) return fail(gpus.error());
  return arguments.list ? write_out(gpu_list(*gpus)) : show_gpu(*sysman, *gpus, arguments);
}

}  // namespace
}  // namespace zes::top::igt

zes::Result<> zes::top::run_intel_gpu_top(std::span<char*> words) {
  return igt::parse_arguments(words).and_then(igt::carry_out);
}
