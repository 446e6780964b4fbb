#include "zes-top/options.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/format.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "support/text.hpp"
#include "zes-top/drm_node.hpp"

namespace zes::top {
namespace {

constexpr std::uint64_t max_count = 1'000'000'000;
constexpr std::uint64_t max_interval_ms = 3'600'000;

constexpr const char* backend_forms = "auto, sysfs, mock, mock:PRESET or mock:FILE";

constexpr const char* monitor_examples = R"(Examples:
  zes-top                      every GPU, once a second
  zes-top --demo               a simulated GPU with a few VMs
  zes-top -d 03:00.0 -s 250    one GPU, four times a second
  zes-top --json -n 1          one line for a script
  zes-top list                 the GPUs, their VFs and who holds them
  zes-top serve                metrics for Prometheus, on 127.0.0.1:9733
  zes-top doctor               why there is no data, and what to do
  zes-top exec -- PROGRAM      a Sysman program, with this driver
  zes-top intel_gpu_top -J     intel_gpu_top's flags and output

Exit codes: 0 success, 1 no device or no data, 2 wrong usage.)";

constexpr const char* exec_examples = R"(Examples:
  zes-top exec -- PROGRAM [ARGUMENT...]
  zes-top exec --demo -- PROGRAM [ARGUMENT...]

The exit code is the program's; 127 if it is missing, 126 if it cannot be run.)";

constexpr const char* list_examples =
    R"(It opens no counter, and needs no perf rights.

Examples:
  zes-top list
  zes-top list --json --owners owners.toml)";

constexpr const char* serve_examples =
    R"(It runs until SIGTERM or SIGINT, also while there is no GPU or no data.

Examples:
  zes-top serve --demo
  zes-top serve --listen 0.0.0.0:9733 --owners owners.toml)";

// Carries an error that is not one of usage out of CLI11.
struct NoSuchNode : std::exception {
  explicit NoSuchNode(Error cause) : error{std::move(cause)} {}
  Error error;
};

tl::unexpected<Error> wrong_usage(std::string reason) {
  return fail(Cause::invalid, std::move(reason), "see zes-top --help");
}

// CLI11 itself would read -1 as 2^64 - 1, and 010 as 8.
std::uint64_t bounded_number(const char* option, const std::string& text, std::uint64_t max) {
  const auto number = parse_number<std::uint64_t>(text);
  if (number && *number >= 1 && *number <= max) return *number;
  throw CLI::ValidationError{option,
                             fmt::format("'{}' is not a whole number from 1 to {}", text, max)};
}

CLI::Option* add_value(CLI::App& app, const char* names, const char* value_name, const char* help,
                       const std::function<void(const std::string&)>& take) {
  return app.add_option_function<std::string>(names, take, help)->option_text(value_name);
}

// The library would refuse these too, but in the name of a variable that the user never set.
void check_backend(const std::string& spec) {
  if (spec == "auto" || spec == "sysfs" || spec == "mock" || spec.starts_with("mock:")) return;
  if (spec.ends_with(".toml") && spec.find(':') == std::string::npos) {
    throw CLI::ValidationError{"--backend", fmt::format("for a scenario, write mock:{}", spec)};
  }
  throw CLI::ValidationError{"--backend",
                             fmt::format("'{}' is not one of {}", spec, backend_forms)};
}

void add_backend_options(CLI::App& app, std::optional<std::string>& backend) {
  const auto choose = [&backend](const std::string& spec) {
    check_backend(spec);
    if (backend) throw CLI::ValidationError{"give only one of --backend and --demo"};
    backend = spec;
  };
  add_value(app, "--backend", "SPEC", backend_forms, choose);
  app.add_flag_callback(
      "--demo", [choose] { choose("mock"); }, "Simulate a GPU: the same as --backend mock");
}

DeviceChoice chosen_device(const std::string& text) {
  if (const auto choice = parse_device_choice(text)) return *choice;
  if (!names_drm_node(text)) {
    throw CLI::ValidationError{
        "--device",
        fmt::format("'{}' is not a PCI address (03:00.0), a DRM node (card1) or an index (0)",
                    text)};
  }
  const auto address = resolve_drm_node(text);
  if (!address) throw NoSuchNode{address.error()};
  return *address;
}

CLI::Option* add_device_option(CLI::App& app, std::optional<DeviceChoice>& device) {
  return add_value(app, "-d,--device", "DEVICE",
                   "Only this GPU: an address, card1, /dev/dri/... or index",
                   [&device](const std::string& text) { device = chosen_device(text); });
}

CLI::Option* add_owners_option(CLI::App& app, MonitorCommand& monitor) {
  return add_value(app, "--owners", "FILE", "Name VFs by this TOML map from address to name",
                   [&monitor](const std::string& file) { monitor.owners = file; });
}

CLI::Option* add_interval_option(CLI::App& app, MonitorCommand& monitor) {
  return add_value(app, "-s,--interval", "MS", "Milliseconds in a sample (default: 1000)",
                   [&monitor](const std::string& text) {
                     monitor.interval = std::chrono::milliseconds{
                         bounded_number("--interval", text, max_interval_ms)};
                   });
}

ListenAddress chosen_address(const std::string& text) {
  if (const auto address = ListenAddress::parse(text)) return *address;
  throw CLI::ValidationError{"--listen",
                             fmt::format("'{}' is not an IP address with a port, such as "
                                         "127.0.0.1:9733 or, for every interface, 0.0.0.0:9733",
                                         text)};
}

CLI::App* add_serve_command(CLI::App& app, MonitorCommand& monitor, ListenAddress& listen) {
  auto* serve = app.add_subcommand("serve", "Export metrics for Prometheus over HTTP");
  add_value(*serve, "--listen", "IP:PORT", "Where to listen (default: 127.0.0.1:9733)",
            [&listen](const std::string& text) { listen = chosen_address(text); });
  add_device_option(*serve, monitor.device);
  add_interval_option(*serve, monitor);
  add_owners_option(*serve, monitor);
  add_backend_options(*serve, monitor.backend);
  for (const char* name : {"--count", "--table", "--json", "--csv", "--exact"}) {
    serve->excludes(app.get_option(name));
  }
  return serve->fallthrough()->footer(serve_examples);
}

// Its options mean the same as the monitor's, and may also come before it.
CLI::App* add_list_command(CLI::App& app, MonitorCommand& monitor) {
  auto* list = app.add_subcommand("list", "Show the GPUs, their VFs and who holds them");
  add_device_option(*list, monitor.device);
  add_owners_option(*list, monitor);
  list->add_flag_callback(
      "--json", [&monitor] { monitor.format = Format::json; }, "Write one JSON object");
  add_backend_options(*list, monitor.backend);
  for (const char* name : {"--count", "--interval", "--csv", "--exact"}) {
    list->excludes(app.get_option(name));
  }
  return list->fallthrough()->footer(list_examples);
}

// Returns the options that mean nothing to a subcommand.
std::vector<CLI::Option*> add_monitor_options(CLI::App& app, MonitorCommand& monitor) {
  const auto count = [&monitor](const std::string& text) {
    monitor.count = bounded_number("--count", text, max_count);
  };
  const auto format = [&monitor](Format chosen) {
    return [&monitor, chosen] {
      if (monitor.format) throw CLI::ValidationError{"give only one of --table, --json and --csv"};
      monitor.format = chosen;
    };
  };
  const auto exact = [&monitor] { monitor.exact = true; };
  return {
      add_device_option(app, monitor.device),
      add_value(app, "-n,--count", "COUNT", "Stop after this many samples", count),
      add_interval_option(app, monitor),
      add_owners_option(app, monitor),
      app.add_flag_callback("--table", format(Format::table),
                            "Write a plain table for each sample"),
      app.add_flag_callback("--json", format(Format::json), "Write one JSON object a line"),
      app.add_flag_callback("--csv", format(Format::csv),
                            "Write a row for each function and engine"),
      app.add_flag_callback("--exact", exact, "Keep idle GPUs awake, so that no work is missed")};
}

}  // namespace

Result<Command> parse_command(const std::vector<std::string>& arguments) {
  CLI::App app{"Show how busy each engine of an Intel GPU is, for the PF and every SR-IOV VF.",
               "zes-top"};
  app.get_formatter()->column_width(24);
  app.set_help_flag("-h,--help", "Show this help");
  app.allow_extras();  // CLI11 would name them in reverse order
  MonitorCommand monitor;
  const auto monitor_options = add_monitor_options(app, monitor);
  add_backend_options(app, monitor.backend);
  const auto* version =
      app.add_flag("--version")->description("Show the version, the driver and the loader");
  app.footer(monitor_examples);

  const auto* list = add_list_command(app, monitor);
  ListenAddress listen;
  const auto* serve = add_serve_command(app, monitor, listen);
  auto* exec = app.add_subcommand("exec", "Run a Level Zero program with this driver");
  add_backend_options(*exec, monitor.backend);
  for (auto* option : monitor_options) exec->excludes(option);
  exec->prefix_command()->footer(exec_examples);

  std::optional<std::string> capture;
  auto* doctor = app.add_subcommand("doctor", "Check what engine data needs, and say what to fix");
  add_device_option(*doctor, monitor.device);
  add_backend_options(*doctor, monitor.backend);
  add_value(*doctor, "--capture", "FILE", "Also save the kernel's files, without names, as a tar",
            [&capture](const std::string& file) { capture = file; });
  for (auto* option : monitor_options) {
    if (!option->check_lname("device")) doctor->excludes(option);
  }
  doctor->allow_extras(false)->footer("Exit codes: 0 success, 1 no engine data, 2 wrong usage.");
  // As the first word it never gets here, since it has a parser of its own.
  app.add_subcommand("intel_gpu_top", "Take intel_gpu_top's flags and write its output")
      ->callback([] { throw CLI::ValidationError{"intel_gpu_top must be the first word"}; });
  app.require_subcommand(0, 1);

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
  if (!*exec) {
    if (!program.empty()) return wrong_usage("only exec takes a program after --");
    if (*doctor) return DoctorCommand{monitor.backend, monitor.device, capture};
    if (*serve) {
      return ServeCommand{monitor.backend, monitor.device, monitor.owners, monitor.interval,
                          listen};
    }
    if (*list) {
      return ListCommand{monitor.backend, monitor.device, monitor.owners,
                         monitor.format == Format::json};
    }
    return monitor;
  }
  if (program.empty() || exec->remaining_size() != 0) {
    return wrong_usage("usage: zes-top exec [--backend SPEC | --demo] -- PROGRAM [ARGUMENT...]");
  }
  return ExecCommand{.backend = monitor.backend, .program = std::move(program)};
}

}  // namespace zes::top
