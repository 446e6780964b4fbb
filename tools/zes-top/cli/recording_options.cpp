#include "zes-top/cli/recording_options.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "support/text.hpp"
#include "zes-top/os/beat.hpp"

namespace zes::top {
namespace {

constexpr const char* record_examples =
    R"(It runs until SIGTERM or SIGINT, and keeps idle GPUs awake.

Examples:
  zes-top record night.jsonl
  zes-top record week.jsonl.zst    compressed)";

constexpr const char* replay_examples =
    R"(On a terminal it fills the screen: p pauses, + and - change the speed, and
, . [ ] { } seek. Otherwise it writes every interval at once.

Examples:
  zes-top replay --since 03:10    the service's history
  zes-top replay night.jsonl
  zes-top replay --from 1:30:00 --speed 8 night.jsonl
  zes-top replay --csv night.jsonl)";

constexpr const char* report_examples =
    R"(A TIME is local unless it has a zone: 03:10, "2026-03-01 03:10", 2026-03,
yesterday, -2h or 2026-03-01T03:10:00Z.

Examples:
  zes-top report --since 2026-03 --until 2026-04    the service's history
  zes-top report --by month --csv host-a/ host-b/
  zes-top report --by client night.jsonl)";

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
  if (whole && speed >= slowest_replay && speed <= fastest_replay) return speed;
  throw CLI::ValidationError{"--speed", fmt::format("'{}' is not a number from {} to {}", text,
                                                    slowest_replay, fastest_replay)};
}

// "10G", "1.5 GiB" or "500MB". As for `du`, only MB and its like count in thousands.
std::uint64_t chosen_size(const std::string& text) {
  double bytes = 0;
  const char* end = text.data() + text.size();
  std::string unit{
      trim({std::from_chars(text.data(), end, bytes, std::chars_format::fixed).ptr, end})};
  std::ranges::transform(unit, unit.begin(), [](unsigned char c) { return std::toupper(c); });
  const auto power = unit.empty() ? 0 : std::string_view{"BKMGT"}.find(unit.front());
  const auto rest = unit.empty() ? "" : unit.substr(1);
  if (power != std::string_view::npos && (rest.empty() || rest == "B" || rest == "IB")) {
    bytes *= std::pow(rest == "B" ? 1000 : 1024, power);
    if (bytes >= 1000 && bytes < 1e18) return static_cast<std::uint64_t>(bytes);
  }
  throw CLI::ValidationError{
      "--keep-size", fmt::format("'{}' is not a size from 1K up, such as 500M or 10G", text)};
}

std::chrono::seconds chosen_age(const std::string& text) {
  if (const auto age = parse_duration(text); age && age->count() > 0) return *age;
  throw CLI::ValidationError{
      "--keep", fmt::format("'{}' is not a time with a unit, such as 12h, 90d or 2y", text)};
}

HistorySettings& history_of(GivenOptions& given) {
  return given.history ? *given.history : given.history.emplace();
}

CLI::Option* add_history_folder(CLI::App& command, GivenOptions& given, const char* help) {
  return add_value(command, "--history", "DIR", help, [&given](const std::string& folder) {
    if (folder.empty()) throw CLI::ValidationError{"--history", "the path is empty"};
    history_of(given).folder = folder;
  });
}

void choose_grouping(std::string_view words, GivenOptions& given) {
  for (bool more = true; more; more = !words.empty()) {
    const auto word = take_field(words, ',');
    if (word == "owner" || word == "client") {
      given.billed = word == "owner" ? Billed::owners : Billed::clients;
    } else if (word == "day" || word == "month") {
      given.split = word == "day" ? Split::day : Split::month;
    } else {
      throw CLI::ValidationError{"--by",
                                 fmt::format("'{}' is none of owner, client, day and month", word)};
    }
  }
}

// As a vector, CLI11 would split "[a,b]".
CLI::Option* add_file(CLI::App& command, GivenOptions& given, const char* help) {
  command.allow_extras(false);
  return add_value(command, "FILE", " ", help,
                   [&given](const std::string& file) { given.files.push_back(file); })
      ->trigger_on_parse();
}

CLI::Option* add_files(CLI::App& command, GivenOptions& given, const char* help) {
  return command.allow_extras(false)->add_option("FILE", given.files, help)->option_text("...");
}

void add_reading_options(CLI::App& command, GivenOptions& given) {
  add_value(command, "--since", "TIME", "Only from this clock time on",
            [&given](const std::string& text) { given.since = text; });
  add_value(command, "--until", "TIME", "Only up to this clock time",
            [&given](const std::string& text) { given.until = text; });
  add_device_option(command, given.monitor.device);
  add_owners_option(command, given.monitor);
}

void add_record_command(CLI::App& app, GivenOptions& given) {
  auto& record = *app.add_subcommand("record", "Save snapshots in a file");
  add_file(record, given, "The file to create, or - for stdout")->required();
  add_device_option(record, given.monitor.device);
  add_owners_option(record, given.monitor);
  add_count_option(record, given.monitor);
  add_interval_option(record, given.monitor);
  record.add_flag("--force", given.force, "Overwrite the file if it exists");
  add_backend_options(record, given.monitor.backend);
  exclude_the_rest(app, record);
  record.footer(record_examples);
}

void add_replay_command(CLI::App& app, GivenOptions& given) {
  auto& replay = *app.add_subcommand("replay", "Play a recording or a history");
  add_file(replay, given, "A file, a folder or -; the service's history if none");
  add_reading_options(replay, given);
  add_value(replay, "--from", "OFFSET", "Start this far in, as [[HOURS:]MINUTES:]SECONDS",
            [&given](const std::string& text) {
              given.from = chosen_position(text);
              given.from_is_like_a_time = std::ranges::count(text, ':') == 1 || text.find(':') == 2;
            });
  add_value(replay, "--speed", "FACTOR", "Play this many times as fast on the screen",
            [&given](const std::string& text) { given.speed = chosen_speed(text); });
  add_count_option(replay, given.monitor);
  add_max_wait_option(replay, given.monitor);
  add_format_options(replay, given.monitor, &Format::replay_help);
  exclude_the_rest(app, replay);
  replay.footer(replay_examples);
}

void add_report_command(CLI::App& app, GivenOptions& given) {
  auto& report = *app.add_subcommand("report", "Sum up recordings and histories by owner");
  add_files(report, given, "Files, folders or -; the service's history if none");
  add_reading_options(report, given);
  add_value(report, "--by", "WHAT", "owner (the default) or client; day or month; or client,day",
            [&given](const std::string& words) { choose_grouping(words, given); })
      ->trigger_on_parse();
  add_format_options(report, given.monitor, &Format::report_help);
  exclude_the_rest(app, report);
  report.footer(report_examples);
}

void add_import_command(CLI::App& app, GivenOptions& given) {
  auto& import = *app.add_subcommand("import", "Take recordings into a history");
  add_files(import, given, "Files, folders or -")->required();
  add_history_folder(import, given, "The history, which is created if need be")->required();
  add_value(import, "--host", "NAME", "The host of recordings that name none",
            [&given](const std::string& name) {
              if (name.empty() || name.size() > 255 || printable(name) != name) {
                throw CLI::ValidationError{"--host", "a name has 1 to 255 bytes of printable text"};
              }
              given.host = name;
            });
  exclude_the_rest(app, import);
  import.footer(
      "What the history has already is not added again.\n\nExamples:\n"
      "  zes-top import --history /var/lib/zes-top night.jsonl.zst");
}

void add_advise_command(CLI::App& app, GivenOptions& given) {
  auto& monitor = given.monitor;
  auto& advise = *app.add_subcommand("advise", "Say who waits for whom, and which quanta cure it");
  add_file(advise, given, "A recording or a history; without one, watch for 3 s");
  add_reading_options(advise, given);
  add_max_wait_option(advise, monitor);
  advise.add_flag_callback(
      "--json", [&monitor] { monitor.format = &json_format; }, "Write one JSON object");
  add_backend_options(advise, monitor.backend);
  exclude_the_rest(app, advise);
  advise.footer(
      "It prints commands, and never runs them. With --since or --until and no\n"
      "file, it reads the service's history.");
}

}  // namespace

void add_recording_commands(CLI::App& app, GivenOptions& given) {
  add_record_command(app, given);
  add_replay_command(app, given);
  add_report_command(app, given);
  add_import_command(app, given);
  add_advise_command(app, given);
}

void add_history_options(CLI::App& serve, GivenOptions& given) {
  auto* folder = add_history_folder(serve, given, "Keep every sample in this folder");
  add_value(serve, "--keep", "DURATION", "Remove what is older (default: 400d)",
            [&given](const std::string& text) { history_of(given).keep = chosen_age(text); })
      ->needs(folder);
  add_value(serve, "--keep-size", "SIZE", "Remove the oldest beyond this size (default: 10G)",
            [&given](const std::string& text) { history_of(given).keep_bytes = chosen_size(text); })
      ->needs(folder);
}

}  // namespace zes::top
