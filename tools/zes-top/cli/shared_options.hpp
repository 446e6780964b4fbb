#pragma once

#include <exception>
#include <functional>
#include <utility>

#include <CLI/App.hpp>

#include "zes-top/cli/options.hpp"

// The options that several commands take. A wrong value throws CLI::ValidationError.
namespace zes::top {

// What a command line said. The options that a subcommand shares with the monitor may also come
// before it, so they all land in `monitor`.
struct GivenOptions {
  MonitorCommand monitor;
  std::optional<ListenAddress> listen = ListenAddress{};
  std::vector<std::string> publish;
  std::optional<TlsFiles> tls;
  bool overlay = false;
  std::optional<std::string> capture;
  std::vector<std::string> files;  // recordings
  std::optional<std::string> since;
  std::optional<std::string> until;
  std::optional<HistorySettings> history;
  std::string host;
  bool force = false;
  std::chrono::seconds from{};
  bool from_is_like_a_time = false;
  std::optional<double> speed;
  Billed billed = Billed::owners;
  Split split = Split::none;
};

// Carries an error that is not one of usage out of CLI11.
struct NoSuchNode : std::exception {
  explicit NoSuchNode(Error cause) : error{std::move(cause)} {}
  Error error;
};

CLI::Option* add_value(CLI::App& app, const char* names, const char* value_name, const char* help,
                       const std::function<void(const std::string&)>& take);

void add_backend_options(CLI::App& app, std::optional<std::string>& backend);
void add_device_option(CLI::App& app, std::optional<DeviceChoice>& device);
void add_owners_option(CLI::App& app, MonitorCommand& monitor);
void add_interval_option(CLI::App& app, MonitorCommand& monitor);
void add_count_option(CLI::App& app, MonitorCommand& monitor);
void add_max_wait_option(CLI::App& app, MonitorCommand& monitor);
// The flag of each format that has this `help`.
void add_format_options(CLI::App& app, MonitorCommand& monitor, const char* Format::*help);

// Refuses the monitor's options that `command` does not have itself, but for those `tolerated`.
void exclude_the_rest(CLI::App& app, CLI::App& command,
                      std::initializer_list<std::string_view> tolerated = {});

// All that zes-top takes without a subcommand.
void add_monitor_options(CLI::App& app, MonitorCommand& monitor);

}  // namespace zes::top
