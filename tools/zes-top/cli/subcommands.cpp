#include "zes-top/cli/subcommands.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "support/text.hpp"
#include "zes-top/cli/shared_options.hpp"
#include "zes-top/screen/replay.hpp"

namespace zes::top {
namespace {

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
    R"(It runs until SIGTERM or SIGINT, also while there is no GPU or no data.
A TARGET is file:PATH or socket:PATH. With VF_ADDRESS= before it, it gets that
VF alone.

Examples:
  zes-top serve --demo
  zes-top serve --listen 0.0.0.0:9733 --owners owners.toml
  zes-top serve --listen none --publish file:/run/zes-top/host.jsonl
  zes-top serve --publish 03:00.1=socket:/run/zes-top/vf1.sock)";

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

double chosen_speed(const std::string& text) {
  double speed = 0;
  const char* end = text.data() + text.size();
  const bool whole = std::from_chars(text.data(), end, speed).ptr == end;
  if (whole && speed >= screen::slowest_replay && speed <= screen::fastest_replay) return speed;
  throw CLI::ValidationError{
      "--speed", fmt::format("'{}' is not a number from {} to {}", text, screen::slowest_replay,
                             screen::fastest_replay)};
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
  list.add_flag_callback(
      "--json", [&monitor] { monitor.format = Format::json; }, "Write one JSON object");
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
  add_format_option(replay, given.monitor, Format::table, "Write a table for each interval");
  add_format_option(replay, given.monitor, Format::json, "Write one JSON object a line");
  add_format_option(replay, given.monitor, Format::csv, "Write a row for each function and engine");
  exclude_the_rest(app, replay);
  replay.footer(replay_examples);
}

void add_report_command(CLI::App& app, GivenOptions& given) {
  auto& report = add_file_command(app, "report", "Sum up a recording by owner", given,
                                  "The recording, or - for stdin");
  add_format_option(report, given.monitor, Format::table, "Write a table (the default)");
  add_format_option(report, given.monitor, Format::json, "Write one JSON object");
  add_format_option(report, given.monitor, Format::csv, "Write a row for each owner and class");
  exclude_the_rest(app, report);
  report.footer(report_examples);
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

}  // namespace

void add_subcommands(CLI::App& app, GivenOptions& given) {
  add_list_command(app, given.monitor);
  add_serve_command(app, given);
  add_record_command(app, given);
  add_replay_command(app, given);
  add_report_command(app, given);
  add_exec_command(app, given);
  add_doctor_command(app, given);
  // As the first word it never gets here, since it has a parser of its own.
  app.add_subcommand("intel_gpu_top", "Take intel_gpu_top's flags and write its output")
      ->callback([] { throw CLI::ValidationError{"intel_gpu_top must be the first word"}; });
  app.require_subcommand(0, 1);
}

}  // namespace zes::top
