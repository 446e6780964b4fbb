#pragma once

#include <CLI/App.hpp>

#include "zes-top/cli/options.hpp"

namespace zes::top {

// What a command line said. The options that a subcommand shares with the monitor may also come
// before it, so they all land in `monitor`.
struct GivenOptions {
  MonitorCommand monitor;
  std::optional<ListenAddress> listen = ListenAddress{};
  std::vector<std::string> publish;
  bool overlay = false;
  std::optional<std::string> capture;
  std::string file;  // a recording
  bool force = false;
  std::chrono::seconds from{};
  std::optional<double> speed;
};

// `app` must have the monitor's options already.
void add_subcommands(CLI::App& app, GivenOptions& given);

}  // namespace zes::top
