#include "zes-top/cli/shared_options.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "support/text.hpp"
#include "zes-top/source/drm_node.hpp"

namespace zes::top {
namespace {

constexpr std::uint64_t max_count = 1'000'000'000;
constexpr std::uint64_t max_interval_ms = 3'600'000;

constexpr const char* backend_forms = "auto, sysfs, mock[:PRESET|FILE], replay:FILE, relay:PATH";

// CLI11 itself would read -1 as 2^64 - 1, and 010 as 8.
std::uint64_t bounded_number(const char* option, const std::string& text, std::uint64_t max) {
  const auto number = parse_number<std::uint64_t>(text);
  if (number && *number >= 1 && *number <= max) return *number;
  throw CLI::ValidationError{option,
                             fmt::format("'{}' is not a whole number from 1 to {}", text, max)};
}

// The library would refuse these too, but in the name of a variable that the user never set.
void check_backend(const std::string& spec) {
  if (spec == "auto" || spec == "sysfs" || spec == "mock" || spec == "relay") return;
  for (const char* kind : {"mock:", "replay:", "relay:"}) {
    if (spec.starts_with(kind)) return;
  }
  if (spec.ends_with(".toml") && spec.find(':') == std::string::npos) {
    throw CLI::ValidationError{"--backend", fmt::format("for a scenario, write mock:{}", spec)};
  }
  throw CLI::ValidationError{"--backend",
                             fmt::format("'{}' is not one of {}", spec, backend_forms)};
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

std::string format_flags() {
  std::string flags = formats.front()->flag;
  for (std::size_t index = 1; index < formats.size(); ++index) {
    flags.append(index + 1 < formats.size() ? ", " : " and ").append(formats[index]->flag);
  }
  return flags;
}

}  // namespace

CLI::Option* add_value(CLI::App& app, const char* names, const char* value_name, const char* help,
                       const std::function<void(const std::string&)>& take) {
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the option owns its copy of `take`.
  return app.add_option_function<std::string>(names, take, help)->option_text(value_name);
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

void add_device_option(CLI::App& app, std::optional<DeviceChoice>& device) {
  add_value(app, "-d,--device", "DEVICE", "Only this GPU: an address, card1, /dev/dri/... or index",
            [&device](const std::string& text) { device = chosen_device(text); });
}

void add_owners_option(CLI::App& app, MonitorCommand& monitor) {
  add_value(app, "--owners", "FILE", "Name VFs by this TOML map from address to name",
            [&monitor](const std::string& file) { monitor.owners = file; });
}

void add_interval_option(CLI::App& app, MonitorCommand& monitor) {
  add_value(app, "-s,--interval", "MS", "Milliseconds in a sample (default: 1000)",
            [&monitor](const std::string& text) {
              monitor.interval =
                  std::chrono::milliseconds{bounded_number("--interval", text, max_interval_ms)};
            });
}

void add_count_option(CLI::App& app, MonitorCommand& monitor) {
  add_value(app, "-n,--count", "COUNT", "Stop after this many samples",
            [&monitor](const std::string& text) {
              monitor.count = bounded_number("--count", text, max_count);
            });
}

void add_max_wait_option(CLI::App& app, MonitorCommand& monitor) {
  constexpr std::uint64_t longest_ms = 10'000;
  add_value(app, "--max-wait", "MS", "The wait for an engine that is too long (default: 33)",
            [&monitor](const std::string& text) {
              monitor.max_wait =
                  std::chrono::milliseconds{bounded_number("--max-wait", text, longest_ms)};
            });
}

void add_format_options(CLI::App& app, MonitorCommand& monitor, const char* Format::*help) {
  for (const auto* format : formats) {
    if (format->*help == nullptr) continue;
    const auto choose = [&monitor, format] {
      if (monitor.format != nullptr)
        throw CLI::ValidationError{"give only one of " + format_flags()};
      monitor.format = format;
    };
    app.add_flag_callback(format->flag, choose, format->*help);
  }
}

void exclude_the_rest(CLI::App& app, CLI::App& command,
                      std::initializer_list<std::string_view> tolerated) {
  for (auto* option : app.get_options()) {
    const auto name = option->get_name();
    if (name != "--version" && command.get_option_no_throw(name) == nullptr &&
        std::ranges::count(tolerated, name) == 0) {
      command.excludes(option);
    }
  }
}

void add_monitor_options(CLI::App& app, MonitorCommand& monitor) {
  add_device_option(app, monitor.device);
  add_count_option(app, monitor);
  add_interval_option(app, monitor);
  add_owners_option(app, monitor);
  add_max_wait_option(app, monitor);
  add_format_options(app, monitor, &Format::monitor_help);
  app.add_flag_callback(
      "--exact", [&monitor] { monitor.exact = true; },
      "Keep idle GPUs awake, so that no work is missed");
  add_backend_options(app, monitor.backend);
}

}  // namespace zes::top
