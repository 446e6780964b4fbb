#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "support/error.hpp"
#include "zes-top/device_choice.hpp"
#include "zes-top/listen_address.hpp"

namespace zes::top {

enum class Format : std::uint8_t { table, json, csv };

struct MonitorCommand {
  std::optional<std::string> backend;
  std::optional<DeviceChoice> device;
  std::optional<std::string> owners;   // the map's file
  std::optional<std::uint64_t> count;  // none: until stopped
  std::chrono::milliseconds interval{1000};
  std::optional<Format> format;  // none: whatever suits stdout
  bool exact = false;            // keep idle cards awake
};

struct ListCommand {
  std::optional<std::string> backend;
  std::optional<DeviceChoice> device;
  std::optional<std::string> owners;
  bool json = false;
};

struct ServeCommand {
  std::optional<std::string> backend;
  std::optional<DeviceChoice> device;
  std::optional<std::string> owners;
  std::chrono::milliseconds interval{};
  ListenAddress listen;
};

struct ExecCommand {
  std::optional<std::string> backend;
  std::vector<std::string> program;  // with its arguments; never empty
};

struct DoctorCommand {
  std::optional<std::string> backend;
  std::optional<DeviceChoice> device;
  std::optional<std::string> capture;  // the file to create
};

struct HelpCommand {
  std::string text;
};

struct VersionCommand {};

using Command = std::variant<MonitorCommand, ListCommand, ServeCommand, ExecCommand, DoctorCommand,
                             HelpCommand, VersionCommand>;

// `arguments` lacks the program's own name. Wrong usage is `invalid`, and a DRM node
// that is not there is `unavailable`.
Result<Command> parse_command(const std::vector<std::string>& arguments);

}  // namespace zes::top
