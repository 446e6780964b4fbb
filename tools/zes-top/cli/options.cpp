#include "zes-top/cli/options.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/format.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "zes-top/cli/shared_options.hpp"
#include "zes-top/cli/subcommands.hpp"

namespace zes::top {
namespace {

constexpr const char* monitor_examples = R"(Examples:
  zes-top                      every GPU, once a second
  zes-top --demo               a simulated GPU with a few VMs
  zes-top -d 03:00.0 -s 250    one GPU, four times a second
  zes-top --json -n 1          one line for a script
  zes-top list                 the GPUs, their VFs and who holds them
  zes-top serve                metrics for Prometheus, on 127.0.0.1:9733
  zes-top record FILE          save it all, for replay and report
  zes-top doctor               why there is no data, and what to do
  zes-top exec -- PROGRAM      a Sysman program, with this driver
  zes-top intel_gpu_top -J     intel_gpu_top's flags and output

Exit codes: 0 success, 1 no device or no data, 2 wrong usage.)";

tl::unexpected<Error> wrong_usage(std::string reason) {
  return fail(Cause::invalid, std::move(reason), "see zes-top --help");
}

// Any but exec.
Result<Command> chosen_command(const CLI::App& app, const GivenOptions& given) {
  const auto& [backend, device, owners, count, interval, format, exact] = given.monitor;
  if (app.got_subcommand("doctor")) return DoctorCommand{backend, device, given.capture};
  if (app.got_subcommand("list")) {
    return ListCommand{backend, device, owners, format == Format::json};
  }
  if (app.got_subcommand("serve")) {
    if (!given.listen && given.publish.empty()) return wrong_usage("--listen none needs --publish");
    return ServeCommand{backend, device, owners, interval, given.listen, given.publish};
  }
  if (app.got_subcommand("record")) return RecordCommand{given.file, given.force, given.monitor};
  const RecordingChoice recording{given.file, device, owners};
  if (app.got_subcommand("replay")) {
    return ReplayCommand{recording, given.from, given.speed, count, format};
  }
  if (app.got_subcommand("report")) return ReportCommand{recording, format.value_or(Format::table)};
  return given.monitor;
}

}  // namespace

Result<Command> parse_command(const std::vector<std::string>& arguments) {
  CLI::App app{"Show how busy each engine of an Intel GPU is, for the PF and every SR-IOV VF.",
               "zes-top"};
  app.get_formatter()->column_width(24);
  app.set_help_flag("-h,--help", "Show this help");
  app.allow_extras();  // CLI11 would name them in reverse order
  GivenOptions given;
  add_monitor_options(app, given.monitor);
  const auto* version =
      app.add_flag("--version")->description("Show the version, the driver and the loader");
  app.footer(monitor_examples);
  add_subcommands(app, given);

  // The program's words never pass through CLI11, which would split "[a,b]".
  const auto dashes = std::ranges::find(arguments, "--");
  std::vector<std::string> program{dashes == arguments.end() ? dashes : dashes + 1,
                                   arguments.end()};
  try {
    app.parse(std::vector<std::string>{std::make_reverse_iterator(dashes), arguments.rend()});
  } catch (const CLI::CallForHelp&) {
    return HelpCommand{app.help()};
  } catch (const NoSuchNode& missing) {
    return fail(missing.error);
  } catch (const CLI::ParseError& error) {
    // Only the last word can lack its value, which CLI11 calls "1 required TEXT missing".
    const bool lacks_value = std::string_view{error.what()}.ends_with("TEXT missing");
    return wrong_usage(lacks_value ? *std::prev(dashes) + " needs a value" : error.what());
  }
  if (const auto unknown = app.remaining(); !unknown.empty()) {
    return wrong_usage(fmt::format("not understood: {}", fmt::join(unknown, " ")));
  }

  if (*version) return VersionCommand{};
  const auto* exec = app.get_subcommand("exec");
  if (!*exec) {
    if (!program.empty()) return wrong_usage("only exec takes a program after --");
    return chosen_command(app, given);
  }
  if (program.empty() || exec->remaining_size() != 0) {
    return wrong_usage(
        "usage: zes-top exec [--overlay] [--backend SPEC | --demo] -- PROGRAM [ARGUMENT...]");
  }
  return ExecCommand{given.monitor.backend, std::move(program), given.overlay};
}

}  // namespace zes::top
