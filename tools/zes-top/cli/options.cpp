#include "zes-top/cli/options.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/core.h>
#include <fmt/format.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "zes-top/cli/recording_options.hpp"

namespace zes::top {
namespace {

constexpr const char* monitor_examples = R"(Examples:
  zes-top                      every GPU, once a second
  zes-top --demo               a simulated GPU with a few VMs
  zes-top -d 03:00.0 -s 250    one GPU, four times a second
  zes-top --json -n 1          one line for a script
  zes-top list                 the GPUs, their VFs and who holds them
  zes-top serve                metrics for Prometheus, on 127.0.0.1:9733
  zes-top replay --since 03:10 who had the GPU then, from the service's history
  zes-top report --by month    what each VM used
  zes-top record FILE          save it all, without the service
  zes-top advise               the quanta that end a stutter
  zes-top doctor               why there is no data, and what to do
  zes-top exec -- PROGRAM      a Sysman program, with this driver
  zes-top intel_gpu_top -J     intel_gpu_top's flags and output

Exit codes: 0 success, 1 no device or no data, 2 wrong usage.)";

constexpr const char* exec_examples = R"(The program and its arguments follow --.

Examples:
  zes-top exec -- PROGRAM [ARGUMENT...]
  zes-top exec --demo -- PROGRAM [ARGUMENT...]
  zes-top exec --overlay -- PROGRAM [ARGUMENT...]

The exit code is the program's; 127 if it is missing, 126 if it cannot be run.)";

constexpr const char* list_examples =
    R"(It opens no counter, and needs no perf rights.

Examples:
  zes-top list
  zes-top list --json --owners owners.toml)";

constexpr const char* serve_examples =
    R"(It runs until a signal stops it, also while there is no GPU or no data.
A TARGET is file:PATH or socket:PATH. With VF_ADDRESS= before it, it gets that
VF alone. On the socket owner:PATH, each VM or container gets the VFs that it
holds.

Examples:
  zes-top serve --demo
  zes-top serve --listen 0.0.0.0:9733 --owners owners.toml
  zes-top serve --listen none --publish file:/run/zes-top/host.jsonl
  zes-top serve --publish owner:/run/zes-top/tenant/gpu)";

std::optional<ListenAddress> chosen_address(const std::string& text) {
  if (text == "none") return std::nullopt;
  if (auto address = ListenAddress::parse(text)) return address;
  throw CLI::ValidationError{"--listen",
                             fmt::format("'{}' is not an IP address with a port, such as "
                                         "127.0.0.1:9733 or, for every interface, 0.0.0.0:9733",
                                         text)};
}

void add_list_command(CLI::App& app, MonitorCommand& monitor) {
  auto& list = *app.add_subcommand("list", "Show the GPUs, their VFs and who holds them");
  add_device_option(list, monitor.device);
  add_owners_option(list, monitor);
  for (const auto* format : formats) {
    if (format->list_help == nullptr) continue;
    list.add_flag_callback(
        format->flag, [&monitor, format] { monitor.format = format; }, format->list_help);
  }
  add_backend_options(list, monitor.backend);
  exclude_the_rest(app, list, {"--table"});
  list.fallthrough()->footer(list_examples);
}

void add_serve_command(CLI::App& app, GivenOptions& given) {
  auto& serve =
      *app.add_subcommand("serve", "Export metrics for Prometheus, and publish snapshots");
  add_value(serve, "--listen", "IP:PORT", "Where to listen, or none (default: 127.0.0.1:9733)",
            [&given](const std::string& text) { given.listen = chosen_address(text); });
  // As a vector, CLI11 would split "[a,b]".
  add_value(serve, "--publish", "TARGET", "Publish snapshots for relay:PATH; may be repeated",
            [&given](const std::string& text) { given.publish.push_back(text); })
      ->trigger_on_parse();
  const auto add_tls = [&](const char* flag, const char* help, auto TlsFiles::*member) {
    const auto take = [&given, member](const std::string& file) {
      (given.tls ? *given.tls : given.tls.emplace()).*member = file;
    };
    return add_value(serve, flag, "FILE", help, take)->check([](const std::string& file) {
      return file.empty() ? "the path is empty" : "";
    });
  };
  auto* certificate =
      add_tls("--tls-cert", "Serve HTTPS with this certificate (PEM)", &TlsFiles::certificate);
  add_tls("--tls-key", "Its private key", &TlsFiles::key)->needs(certificate);
  certificate->needs("--tls-key");
  add_tls("--tls-client-ca", "Admit only clients that this CA has signed", &TlsFiles::client_ca)
      ->needs(certificate);
  add_history_options(serve, given);
  add_device_option(serve, given.monitor.device);
  add_interval_option(serve, given.monitor);
  add_owners_option(serve, given.monitor);
  add_backend_options(serve, given.monitor.backend);
  exclude_the_rest(app, serve);
  serve.fallthrough()->footer(serve_examples);
}

void add_exec_command(CLI::App& app, GivenOptions& given) {
  auto& exec = *app.add_subcommand("exec", "Run a Level Zero program with this driver");
  exec.add_flag("--overlay", given.overlay, "Show it Intel's driver, with our engines and VFs");
  add_backend_options(exec, given.monitor.backend);
  exclude_the_rest(app, exec);
  exec.prefix_command()->footer(exec_examples);
}

void add_doctor_command(CLI::App& app, GivenOptions& given) {
  auto& doctor = *app.add_subcommand("doctor", "Check what engine data needs, and say what to fix");
  add_device_option(doctor, given.monitor.device);
  add_backend_options(doctor, given.monitor.backend);
  add_value(doctor, "--capture", "FILE", "Also save the kernel's files, without names, as a tar",
            [&given](const std::string& file) { given.capture = file; });
  exclude_the_rest(app, doctor);
  doctor.allow_extras(false)->footer("Exit codes: 0 success, 1 no engine data, 2 wrong usage.");
}

// `app` must have the monitor's options already.
void add_subcommands(CLI::App& app, GivenOptions& given) {
  add_list_command(app, given.monitor);
  add_serve_command(app, given);
  add_recording_commands(app, given);
  add_exec_command(app, given);
  add_doctor_command(app, given);
  // As the first word it never gets here, since it has a parser of its own.
  app.add_subcommand("intel_gpu_top", "Take intel_gpu_top's flags and write its output")
      ->callback([] { throw CLI::ValidationError{"intel_gpu_top must be the first word"}; });
  app.require_subcommand(0, 1);
}

tl::unexpected<Error> wrong_usage(const CLI::App& app, std::string reason) {
  const auto chosen = app.get_subcommands();
  const auto command = chosen.empty() ? "" : chosen.front()->get_name() + ' ';
  return fail(Cause::invalid, std::move(reason), fmt::format("see zes-top {}--help", command));
}

bool takes_value(const CLI::App& app, const std::string& word) {
  const auto* option = word.starts_with('-') ? app.get_option_no_throw(word) : nullptr;
  const auto chosen = app.get_subcommands();
  return option != nullptr ? option->get_expected_min() > 0
                           : !chosen.empty() && takes_value(*chosen.front(), word);
}

// For every command but exec.
Result<Command> chosen_command(const CLI::App& app, const GivenOptions& given) {
  const auto& [backend, device, owners, count, interval, format, exact, max_wait] = given.monitor;
  if (app.got_subcommand("doctor")) return DoctorCommand{backend, device, given.capture};
  const Format* or_table = format != nullptr ? format : &table_format;
  if (app.got_subcommand("list")) return ListCommand{backend, device, owners, or_table};
  if (app.got_subcommand("serve")) {
    if (!given.listen && given.publish.empty() && !given.history) {
      return wrong_usage(app, "--listen none needs --publish or --history");
    }
    if (!given.listen && given.tls)
      return wrong_usage(app, "--listen none has no use for --tls-cert");
    return ServeCommand{backend,      device,        owners,    interval,
                        given.listen, given.publish, given.tls, given.history};
  }
  if (app.got_subcommand("record"))
    return RecordCommand{given.files.at(0), given.force, given.monitor};
  if (app.got_subcommand("import")) {
    return ImportCommand{given.history.value_or(HistorySettings{}).folder, given.host, given.files};
  }
  RecordingChoice recording{given.files, device, owners, given.since, given.until};
  if (given.files.empty()) recording.files = {service_history};
  if (app.got_subcommand("advise")) {
    if (given.files.empty() && !given.since && !given.until)
      return AdviseCommand{{}, given.monitor};
    if (backend) return wrong_usage(app, "give either a recording or a backend");
    return AdviseCommand{recording, given.monitor};
  }
  if (app.got_subcommand("replay")) {
    return ReplayCommand{
        recording, given.from, given.speed, count, format, max_wait, given.from_is_like_a_time};
  }
  if (app.got_subcommand("report"))
    return ReportCommand{recording, or_table, given.billed, given.split};
  return given.monitor;
}

}  // namespace

Result<Command> parse_command(std::vector<std::string> arguments) {
  // `help` or `help COMMAND`
  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  CLI::App app{"Show how busy each engine of an Intel GPU is, for the PF and every SR-IOV VF.",
               "zes-top"};
  app.get_formatter()->column_width(24);
  app.set_help_flag("-h,--help", "Show this help");
  app.allow_extras();  // CLI11 would name them in reverse order
  GivenOptions given;
  add_monitor_options(app, given.monitor);
  const auto* version =
      app.add_flag("-V,--version")->description("Show the version, the driver and the loader");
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
    // CLI11 would say "1 required TEXT missing".
    const auto& last = *std::prev(dashes);
    return wrong_usage(app, takes_value(app, last) ? last + " needs a value" : error.what());
  }
  if (const auto unknown = app.remaining(); !unknown.empty()) {
    return wrong_usage(app, fmt::format("not understood: {}", fmt::join(unknown, " ")));
  }

  if (*version) return VersionCommand{};
  const auto* exec = app.get_subcommand("exec");
  if (!*exec) {
    if (!program.empty()) return wrong_usage(app, "only exec takes a program after --");
    return chosen_command(app, given);
  }
  if (program.empty() || exec->remaining_size() != 0) {
    return wrong_usage(
        app, "usage: zes-top exec [--overlay] [--backend SPEC | --demo] -- PROGRAM [ARGUMENT...]");
  }
  return ExecCommand{given.monitor.backend, std::move(program), given.overlay};
}

}  // namespace zes::top
