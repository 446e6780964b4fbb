#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "support/error.hpp"
#include "zes-top/history/keeper.hpp"
#include "zes-top/output/formats.hpp"
#include "zes-top/publish/http.hpp"
#include "zes-top/source/device_choice.hpp"

namespace zes::top {

struct MonitorCommand {
  std::optional<std::string> backend;
  std::optional<DeviceChoice> device;
  std::optional<std::string> owners;   // the map's file
  std::optional<std::uint64_t> count;  // none: until stopped
  std::chrono::milliseconds interval{1000};
  const Format* format = nullptr;  // null: whatever suits stdout
  bool exact = false;              // keep idle cards awake
  std::chrono::milliseconds max_wait = default_max_wait;
};

struct ListCommand {
  std::optional<std::string> backend;
  std::optional<DeviceChoice> device;
  std::optional<std::string> owners;
  const Format* format = &table_format;
};

struct ServeCommand {
  std::optional<std::string> backend;
  std::optional<DeviceChoice> device;
  std::optional<std::string> owners;
  std::chrono::milliseconds interval{};
  std::optional<ListenAddress> listen;  // none: no HTTP
  std::vector<std::string> publish;     // as typed
  std::optional<TlsFiles> tls;
  std::optional<HistorySettings> history;
};

struct RecordCommand {
  std::string file;  // "-" is stdout
  bool force = false;
  MonitorCommand sampling;
};

// What replay, report and advise read.
struct RecordingChoice {
  std::vector<std::string> files;  // or folders; "-" is stdin. Never empty
  std::optional<DeviceChoice> device;
  std::optional<std::string> owners;
  std::optional<std::string> since;  // this and the next as typed
  std::optional<std::string> until;
};

struct ReplayCommand {
  RecordingChoice recording;
  std::chrono::seconds from{};
  std::optional<double> speed;
  std::optional<std::uint64_t> count;
  const Format* format = nullptr;
  std::chrono::milliseconds max_wait = default_max_wait;
  bool from_is_like_a_time = false;  // as 03:10 is
};

struct ImportCommand {
  std::string history;
  std::string host;  // may be empty
  std::vector<std::string> files;
};

struct AdviseCommand {
  std::optional<RecordingChoice> recording;  // none: it watches
  MonitorCommand monitor;
};

struct ReportCommand {
  RecordingChoice recording;
  const Format* format = &table_format;
  Billed billed = Billed::owners;
  Split split = Split::none;
};

struct ExecCommand {
  std::optional<std::string> backend;
  std::vector<std::string> program;  // with its arguments; never empty
  bool overlay = false;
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

using Command = std::variant<MonitorCommand, ListCommand, ServeCommand, RecordCommand,
                             ReplayCommand, ReportCommand, ImportCommand, AdviseCommand,
                             ExecCommand, DoctorCommand, HelpCommand, VersionCommand>;

// `arguments` lacks the program's own name. Wrong usage is `invalid`, and a DRM node
// that is not there is `unavailable`.
Result<Command> parse_command(std::vector<std::string> arguments);

}  // namespace zes::top
