#include "zes-top/cli/options.hpp"

#include <algorithm>
#include <charconv>
#include <iterator>
#include <utility>

#include <fmt/core.h>
#include <fmt/format.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "support/text.hpp"
#include "zes-top/cli/shared_options.hpp"
#include "zes-top/os/beat.hpp"

namespace zes::top {
namespace {

// What a command line said. The options that a subcommand shares with the monitor may also come
// before it, so they all land in `monitor`.
struct GivenOptions {
  MonitorCommand monitor;
  std::optional<ListenAddress> listen = ListenAddress{};
  std::vector<std::string> publish;
  std::optional<TlsFiles> tls;
  bool overlay = false;
  std::optional<std::string> capture;
  std::string file;  // a recording
  bool force = false;
  std::chrono::seconds from{};
  std::optional<double> speed;
  Billed billed = Billed::owners;
};

constexpr const char* monitor_examples = R"(Examples:
  zes-top                      every GPU, once a second
  zes-top --demo               a simulated GPU with a few VMs
  zes-top -d 03:00.0 -s 250    one GPU, four times a second
  zes-top --json -n 1          one line for a script
  zes-top list                 the GPUs, their VFs and who holds them
  zes-top serve                metrics for Prometheus, on 127.0.0.1:9733
  zes-top record FILE          save it all, for replay and report
  zes-top advise               the quanta that end a stutter
  zes-top doctor               why there is no data, and what to do
  zes-top exec -- PROGRAM      a Sysman program, with this driver
  zes-top intel_gpu_top -J     intel_gpu_top's flags and output

Exit codes: 0 success, 1 no device or no data, 2 wrong usage.)";

constexpr const char* exec_examples = R"(Examples:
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

constexpr const char* record_examples =
    R"(It runs until SIGTERM or SIGINT, and keeps idle GPUs awake.

Examples:
  zes-top record night.jsonl
  zes-top record -s 10000 - | gzip > week.jsonl.gz)";

constexpr const char* replay_examples =
    R"(On a terminal it fills the screen: p pauses, + and - change the speed, and
, . [ ] { } seek. Otherwise it writes every interval at once.

Examples:
  zes-top replay night.jsonl
  zes-top replay --from 1:30:00 --speed 8 night.jsonl
  zes-top replay --csv night.jsonl)";

constexpr const char* report_examples = R"(Examples:
  zes-top report night.jsonl
  zes-top report --by client night.jsonl
  zcat week.jsonl.gz | zes-top report --csv -)";

std::optional<ListenAddress> chosen_address(const std::string& text) {
  if (text == "none") return std::nullopt;
  if (auto address = ListenAddress::parse(text)) return address;
  throw CLI::ValidationError{"--listen",
                             fmt::format("'{}' is not an IP address with a port, such as "
                                         "127.0.0.1:9733 or, for every interface, 0.0.0.0:9733",
                                         text)};
}

std::chrono::seconds chosen_position(const std::string& text) {
  std::chrono::seconds position{};
  std::string_view rest = text;
  for (int fields = 0; fields < 3; ++fields) {
    const auto colon = rest.find(':');
    const auto number = parse_number<std::uint32_t>(rest.substr(0, colon));
    if (!number || (fields > 0 && *number >= 60)) break;
    position = position * 60 + std::chrono::seconds{*number};
    if (position > std::chrono::years{100}) break;
    if (colon == std::string_view::npos) return position;
    rest.remove_prefix(colon + 1);
  }
  throw CLI::ValidationError{"--from",
                             fmt::format("'{}' is not a position such as 90 or 1:30:00", text)};
}

Billed chosen_billing(const std::string& word) {
  if (word == "owner" || word == "client")
    return word == "owner" ? Billed::owners : Billed::clients;
  throw CLI::ValidationError{"--by", fmt::format("'{}' is neither owner nor client", word)};
}

double chosen_speed(const std::string& text) {
  double speed = 0;
  const char* end = text.data() + text.size();
  const bool whole = std::from_chars(text.data(), end, speed).ptr == end;
  if (whole && speed >= slowest_replay && speed <= fastest_replay) return speed;
  throw CLI::ValidationError{"--speed", fmt::format("'{}' is not a number from {} to {}", text,
                                                    slowest_replay, fastest_replay)};
}

// Refuses the monitor's options that `command` does not have itself, but for those `tolerated`.
void exclude_the_rest(CLI::App& app, CLI::App& command,
                      std::initializer_list<std::string_view> tolerated = {}) {
  for (auto* option : app.get_options()) {
    const auto name = option->get_name();
    if (name != "--version" && command.get_option_no_throw(name) == nullptr &&
        std::ranges::count(tolerated, name) == 0) {
      command.excludes(option);
    }
  }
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
    return add_value(serve, flag, "FILE", help, [&given, flag, member](const std::string& file) {
      if (file.empty()) throw CLI::ValidationError{flag, "the path is empty"};
      (given.tls ? *given.tls : given.tls.emplace()).*member = file;
    });
  };
  auto* certificate =
      add_tls("--tls-cert", "Serve HTTPS with this certificate (PEM)", &TlsFiles::certificate);
  add_tls("--tls-key", "Its private key", &TlsFiles::key)->needs(certificate);
  certificate->needs("--tls-key");
  add_tls("--tls-client-ca", "Admit only clients that this CA has signed", &TlsFiles::client_ca)
      ->needs(certificate);
  add_device_option(serve, given.monitor.device);
  add_interval_option(serve, given.monitor);
  add_owners_option(serve, given.monitor);
  add_backend_options(serve, given.monitor.backend);
  exclude_the_rest(app, serve);
  serve.fallthrough()->footer(serve_examples);
}

CLI::App& add_file_command(CLI::App& app, const char* name, const char* summary,
                           GivenOptions& given, const char* file_help) {
  auto& command = *app.add_subcommand(name, summary);
  command.add_option("FILE", given.file, file_help)->required()->option_text(" ");
  add_device_option(command, given.monitor.device);
  add_owners_option(command, given.monitor);
  return *command.allow_extras(false);
}

void add_record_command(CLI::App& app, GivenOptions& given) {
  auto& record = add_file_command(app, "record", "Save snapshots in a file", given,
                                  "The file to create, or - for stdout");
  add_count_option(record, given.monitor);
  add_interval_option(record, given.monitor);
  record.add_flag("--force", given.force, "Overwrite the file if it exists");
  add_backend_options(record, given.monitor.backend);
  exclude_the_rest(app, record);
  record.footer(record_examples);
}

void add_replay_command(CLI::App& app, GivenOptions& given) {
  auto& replay =
      add_file_command(app, "replay", "Play a recording", given, "The recording, or - for stdin");
  add_value(replay, "--from", "TIME", "Start this far in, as [[HOURS:]MINUTES:]SECONDS",
            [&given](const std::string& text) { given.from = chosen_position(text); });
  add_value(replay, "--speed", "FACTOR", "Play this many times as fast on the screen",
            [&given](const std::string& text) { given.speed = chosen_speed(text); });
  add_count_option(replay, given.monitor);
  add_max_wait_option(replay, given.monitor);
  add_format_options(replay, given.monitor, &Format::replay_help);
  exclude_the_rest(app, replay);
  replay.footer(replay_examples);
}

void add_report_command(CLI::App& app, GivenOptions& given) {
  auto& report = add_file_command(app, "report", "Sum up a recording by owner", given,
                                  "The recording, or - for stdin");
  add_value(report, "--by", "WHAT", "owner (of each VF; the default) or client (of each process)",
            [&given](const std::string& word) { given.billed = chosen_billing(word); });
  add_format_options(report, given.monitor, &Format::report_help);
  exclude_the_rest(app, report);
  report.footer(report_examples);
}

void add_advise_command(CLI::App& app, GivenOptions& given) {
  auto& monitor = given.monitor;
  auto& advise = *app.add_subcommand("advise", "Say who waits for whom, and which quanta cure it");
  advise.add_option("FILE", given.file, "A recording; without it, watch for 3 s")->option_text(" ");
  add_device_option(advise, monitor.device);
  add_owners_option(advise, monitor);
  add_max_wait_option(advise, monitor);
  advise.add_flag_callback(
      "--json", [&monitor] { monitor.format = &json_format; }, "Write one JSON object");
  add_backend_options(advise, monitor.backend);
  exclude_the_rest(app, advise);
  advise.allow_extras(false)->footer("It prints commands, and never runs them.");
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
  add_record_command(app, given);
  add_replay_command(app, given);
  add_report_command(app, given);
  add_advise_command(app, given);
  add_exec_command(app, given);
  add_doctor_command(app, given);
  // As the first word it never gets here, since it has a parser of its own.
  app.add_subcommand("intel_gpu_top", "Take intel_gpu_top's flags and write its output")
      ->callback([] { throw CLI::ValidationError{"intel_gpu_top must be the first word"}; });
  app.require_subcommand(0, 1);
}

tl::unexpected<Error> wrong_usage(std::string reason) {
  return fail(Cause::invalid, std::move(reason), "see zes-top --help");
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
    if (!given.listen && given.publish.empty()) return wrong_usage("--listen none needs --publish");
    if (!given.listen && given.tls) return wrong_usage("--listen none has no use for --tls-cert");
    return ServeCommand{backend, device, owners, interval, given.listen, given.publish, given.tls};
  }
  if (app.got_subcommand("record")) return RecordCommand{given.file, given.force, given.monitor};
  if (app.got_subcommand("advise")) {
    if (app.get_subcommand("advise")->count("FILE") == 0) return AdviseCommand{{}, given.monitor};
    if (backend) return wrong_usage("give either a recording or a backend");
    return AdviseCommand{given.file, given.monitor};
  }
  const RecordingChoice recording{given.file, device, owners};
  if (app.got_subcommand("replay")) {
    return ReplayCommand{recording, given.from, given.speed, count, format, max_wait};
  }
  if (app.got_subcommand("report")) return ReportCommand{recording, or_table, given.billed};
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
    return wrong_usage(takes_value(app, last) ? last + " needs a value" : error.what());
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
