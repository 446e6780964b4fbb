#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <utility>

#include "snapshot/codec.hpp"
#include "support/setting.hpp"
#include "support/text.hpp"
#include "zes-top/commands/commands.hpp"
#include "zes-top/commands/monitor.hpp"
#include "zes-top/os/console.hpp"
#include "zes-top/publish/record_file.hpp"
#include "zes-top/source/library_path.hpp"
#include "zes-top/source/sampler.hpp"
#include "zes-top/source/snapshots.hpp"

namespace zes::top {
namespace {

// A line to begin the first interval, and one to end each.
Result<> write_snapshots(Sampler& sampler, const MonitorCommand& sampling, Reader reader,
                         const std::function<Result<>(std::string_view)>& write) {
  SnapshotMaker maker{sampling.interval};
  std::string map_warning;
  auto due = std::chrono::steady_clock::now();
  for (std::uint64_t intervals = 0;; ++intervals) {
    const Sample sample = sampler.next();
    due = next_deadline(due, std::chrono::steady_clock::now(), sampling.interval);
    warn_of_map(sample.map_problem, map_warning);
    const auto line = encode(maker.make(sample, sampler.readings()));
    if (line.size() - 1 > max_line_bytes) {
      return fail(Cause::failed, line_too_long().reason, "record one GPU, with -d");
    }
    if (auto written = write(line); !written) return written;
    if (intervals == sampling.count || !sleep_until(due, reader)) return {};
  }
}

bool is_being_replayed(const std::string& file) {
  const std::string backend{setting(backend_variable, "")};
  constexpr std::string_view prefix = "replay:";
  std::error_code ignored;
  return backend.starts_with(prefix) &&
         std::filesystem::equivalent(backend.substr(prefix.size()), file, ignored);
}

// The file comes last, so that a failed start leaves it as it was.
Result<> record(const RecordCommand& command) {
  const auto& sampling = command.sampling;
  const bool to_stdout = command.file == "-";
  if (auto open = check_stdout_is_open(); to_stdout && !open) return open;
  auto owners = OwnerMap::open(sampling.owners);
  if (!owners) return fail(owners.error());

  catch_stop_signals();
  std::signal(SIGXFSZ, SIG_IGN);
  const auto sysman = open_driver(sampling.backend, /*exact=*/setting(power_variable, "").empty());
  if (!sysman) return fail(sysman.error());
  Sampler sampler{*sysman, {}, std::move(*owners)};
  if (auto started = sampler.start(sampling.device); !started) return started;
  if (to_stdout) return write_snapshots(sampler, sampling, Reader::of_stdout, write_out);

  if (is_being_replayed(command.file)) {
    return fail(Cause::invalid, command.file + " is being replayed", "choose another name");
  }
  auto file = RecordFile::create(command.file, command.force);
  if (!file) return fail(file.error());
  if (::isatty(STDERR_FILENO) != 0) {
    std::fprintf(stderr, "zes-top: recording to %s; Ctrl-C stops\n",
                 printable(command.file).c_str());
  }
  return write_snapshots(sampler, sampling, Reader::none,
                         [&](std::string_view line) { return file->append(line); })
      .and_then([&] { return file->finish(); });
}

}  // namespace

int run(const RecordCommand& command) {
  const auto result = record(command);
  return result ? 0 : report(result.error());
}

}  // namespace zes::top
