#include "zes-top/commands/intel_gpu_top.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "zes-top/cli/intel_gpu_top_arguments.hpp"
#include "zes-top/commands/monitor.hpp"
#include "zes-top/os/console.hpp"
#include "zes-top/os/privileges.hpp"
#include "zes-top/source/sampler.hpp"

namespace zes::top::igt {
namespace {

constexpr std::string_view command_name = "intel_gpu_top";

// Frigate ends the program after 0.5 s, and Unraid wants the second sample of 1 s within 1.5 s.
constexpr std::chrono::milliseconds first_interval{100};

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

Result<Record> next_record(Sampler& sampler, std::span<const Gpu> gpus, bool physical) {
  const auto sample = sampler.next();
  const auto gpu = std::ranges::find(gpus, sample.devices.at(0).identity.address, &Gpu::address);
  return make_record(sample,
                     {.physical = physical, .integrated = gpu != gpus.end() && gpu->integrated});
}

// An interval that cannot be measured is left out, since these shapes have no place for a reason.
// It is no failure unless the cause lasts, or no interval was measured.
Result<> write_records(Sampler& sampler, Formatter& formatter, const Arguments& arguments,
                       std::span<const Gpu> gpus) {
  auto due = std::chrono::steady_clock::now() + std::min(first_interval, arguments.interval);
  bool any_written = false;
  std::optional<Error> gap;
  for (std::uint64_t done = 0; done != arguments.count && sleep_until(due); ++done) {
    const auto record = next_record(sampler, gpus, arguments.physical);
    due = next_deadline(due, std::chrono::steady_clock::now(), arguments.interval);
    if (record) {
      if (auto written = write_out(formatter.next(*record)); !written) return written;
      any_written = true;
      gap.reset();
    } else if (const auto& error = record.error(); error.cause != Cause::unavailable) {
      return fail(error.cause, "no engine data: " + error.reason, error.remedy);
    } else if (!gap) {
      gap = error;
      report({error.cause, "leaving out a sample: " + error.reason, error.remedy});
    }
  }
  if (gap && !any_written) return fail(Cause::unavailable, "no engine data");
  return {};
}

Result<> show_gpu(const Sysman& sysman, std::span<const Gpu> gpus, const Arguments& arguments) {
  const auto choice = choose_gpu(gpus, arguments.filter);
  if (!choice) return fail(choice.error());
  Sampler sampler{sysman, {.profiles = false, .entitlement = false}};
  if (auto started = sampler.start(*choice); !started) return started;

  Formatter formatter{arguments.style, ::isatty(STDOUT_FILENO) != 0};
  const auto outcome = write_records(sampler, formatter, arguments, gpus);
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
  if (sysman->is_simulated()) report({.reason = "this data is simulated (ZES_SHIM_BACKEND)"});
  const auto gpus = find_gpus(*sysman);
  if (!gpus) return fail(gpus.error());
  return arguments.list ? write_out(gpu_list(*gpus)) : show_gpu(*sysman, *gpus, arguments);
}

}  // namespace

std::span<char*> own_words(std::span<char*> argv) {
  if (!argv.empty() && std::filesystem::path{argv[0]}.filename() == command_name) return argv;
  if (argv.size() > 1 && argv[1] == command_name) return argv.subspan(1);
  return {};
}

int run(std::span<char*> words) {
  const auto result = parse_arguments(words).and_then(carry_out);
  return result ? 0 : report(result.error());
}

}  // namespace zes::top::igt
