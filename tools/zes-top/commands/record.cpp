#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>

#include "support/setting.hpp"
#include "support/text.hpp"
#include "zes-top/commands/commands.hpp"
#include "zes-top/commands/loop.hpp"
#include "zes-top/history/compression.hpp"
#include "zes-top/os/console.hpp"
#include "zes-top/publish/record_file.hpp"
#include "zes-top/source/live_source.hpp"

namespace zes::top {
namespace {

// A line to begin the first interval, and one to end each.
Result<> write_snapshots(Source& source, const MonitorCommand& sampling, OnClosedStdout on_closed,
                         const std::function<Result<>(std::string_view)>& write) {
  auto map_warning = owner_map_warning();
  std::uint64_t intervals = 0;
  const auto write_line = [&](const Sample& sample) -> Result<bool> {
    map_warning.update(sample.map_problem);
    const auto line = encode(*sample.snapshot);
    if (line.size() - 1 > max_line_bytes) {
      return fail(Cause::failed, line_too_long().reason, "record one GPU, with -d");
    }
    return write(line).map([&] { return intervals++ != sampling.count; });
  };
  return run_loop(source, {sampling.interval, {}}, write_line, just_sleep(on_closed));
}

// Each few seconds make a frame, so that the file is whole whenever it is cut off.
Result<> write_packed(Source& source, const MonitorCommand& sampling, RecordFile& file) {
  constexpr std::chrono::seconds frame_period{8};
  Compressor packer;
  Time due;
  const auto append = [&](std::string_view line) {
    packer.add(line);
    if (Clock::now() + sampling.interval < due) return Result<>{};
    due = Clock::now() + frame_period;
    return file.append(packer.take_frame());
  };
  const auto written = write_snapshots(source, sampling, OnClosedStdout::go_on, append);
  const auto rest = packer.take_frame();
  const auto ended = rest.empty() ? Result<>{} : file.append(rest);
  return written ? ended : written;
}

bool is_being_replayed(const std::string& file) {
  const std::string backend{setting(backend_variable, "")};
  constexpr std::string_view prefix = "replay:";
  std::error_code ignored;
  return backend.starts_with(prefix) &&
         std::filesystem::equivalent(backend.substr(prefix.size()), file, ignored);
}

}  // namespace

// The file comes last, so that a failed start leaves it as it was.
Result<> run(const RecordCommand& command) {
  const auto& sampling = command.sampling;
  const bool to_stdout = command.file == "-";
  if (auto open = check_stdout_is_open(); to_stdout && !open) return open;
  std::signal(SIGXFSZ, SIG_IGN);
  const auto source =
      LiveSource::open(sampling.backend, sampling.owners, IdleCards::awake_unless_set,
                       {sampling.device, sampling.interval, {.all_settings = true}});
  if (!source) return fail(source.error());
  catch_stop_signals();
  if (auto started = (*source)->start(); !started) return started;
  if (to_stdout) return write_snapshots(**source, sampling, OnClosedStdout::stop, write_out);

  if (is_being_replayed(command.file)) {
    return fail(Cause::invalid, command.file + " is being replayed", "choose another name");
  }
  if (command.file.ends_with(".gz") || command.file.ends_with(".xz")) {
    return fail(Cause::invalid, "record compresses only with zstd", "end the name with .zst");
  }
  auto file = RecordFile::create(command.file, command.force);
  if (!file) return fail(file.error());
  if (::isatty(STDERR_FILENO) != 0) {
    std::fprintf(stderr, "zes-top: recording to %s; Ctrl-C stops\n",
                 printable(command.file).c_str());
  }
  const auto append = [&](std::string_view line) { return file->append(line); };
  const auto written = command.file.ends_with(".zst")
                           ? write_packed(**source, sampling, *file)
                           : write_snapshots(**source, sampling, OnClosedStdout::go_on, append);
  return written.and_then([&] { return file->finish(); });
}

}  // namespace zes::top
