#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "snapshot/codec.hpp"
#include "support/json_writer.hpp"
#include "support/text.hpp"
#include "zes-top/commands/books.hpp"
#include "zes-top/commands/commands.hpp"
#include "zes-top/commands/reading.hpp"
#include "zes-top/history/chunk.hpp"
#include "zes-top/os/console.hpp"

namespace zes::top {
namespace {

// Packs the snapshots that a history lacks into new files in `stage`.
class Importer {
 public:
  Importer(Path stage, std::string host) : stage_{std::move(stage)}, host_{std::move(host)} {}

  // Notes what a file of the history holds.
  void know(const Path& file) {
    if (const auto digest = load_digest(file, Billed::owners))
      return know(*digest->first, *digest->last);
    auto recording = open_listed(file);
    const auto first = recording ? recording->next().value_or(std::nullopt) : std::nullopt;
    for (auto last = first; first && last; last = recording->next().value_or(std::nullopt)) {
      if (last->stream == first->stream) know(*first, *last);
    }
  }

  Result<> take(const Path& file) {
    auto recording = open_listed(file);
    if (!recording) return fail(recording.error());
    while (true) {
      const auto read = recording->next_line();
      if (!read) return fail(read.error());
      const auto& line = *read;
      if (!line) break;
      auto decoded = recording->accept(*line);
      if (!decoded) return fail(decoded.error());
      if (auto& snapshot = *decoded) {
        if (auto added = add(std::move(*snapshot), *line); !added) return added;
      }
    }
    if (const auto count = recording->skipped(); count > 0) {
      report(passed_over(recording->name(), count, recording->damage()));
    }
    return std::exchange(chunk_, {}).seal(stage_);
  }

  std::string outcome() const {
    return fmt::format("{} snapshots were taken in, and {} were there already\n", taken_, known_);
  }

 private:
  using Elapsed = std::chrono::microseconds;

  void know(const Snapshot& first, const Snapshot& last) {
    auto& end = held_[{first.host, first.stream}][first.elapsed];
    end = std::max(end, last.elapsed);
  }

  // The line is kept as it came, with keys that this build does not know.
  std::string line_of(Snapshot& snapshot, std::string_view line) const {
    const bool gets_host = snapshot.host.empty() && !host_.empty();
    if (gets_host) snapshot.host = host_;
    line = trim(line);
    const bool is_clean = line.starts_with(line_start) && line.rfind(line_start) == 0;
    if (!is_clean || (gets_host && line.find(R"("host":)") != std::string_view::npos))
      return encode(snapshot);
    if (!gets_host) return std::string{line} + '\n';
    JsonWriter json;
    json.object([&] { json.key("host").value(host_); });
    return fmt::format("{},{}", line.substr(0, line.size() - 1), std::move(json).line().substr(1));
  }

  Result<> add(Snapshot snapshot, std::string_view text) {
    const auto line = line_of(snapshot, text);
    const auto& held = held_[{snapshot.host, snapshot.stream}];
    const auto later = held.upper_bound(snapshot.elapsed);
    const bool is_known = later != held.begin() && std::prev(later)->second >= snapshot.elapsed;
    // The files of a stream must not overlap.
    const auto& last = chunk_.contents().last();
    const bool skips = last && later != held.begin() && std::prev(later)->second != last->elapsed;
    // Nor may one span a gap that a later line could fill.
    const bool has_gap = last && !are_adjacent(*last, snapshot) &&
                         snapshot.elapsed - last->elapsed > std::chrono::minutes{1};
    if (skips || has_gap || !chunk_.fits(snapshot)) {
      if (auto sealed = chunk_.seal(stage_); !sealed) return sealed;
    }
    ++(is_known ? known_ : taken_);
    if (is_known) return {};
    chunk_.add(std::make_shared<const Snapshot>(std::move(snapshot)), line);
    know(*chunk_.contents().first(), *chunk_.contents().last());
    return {};
  }

  Path stage_;
  std::string host_;
  Chunk chunk_;
  std::map<std::pair<std::string, std::string>, std::map<Elapsed, Elapsed>>
      held_;  // by host and stream
  std::uint64_t taken_ = 0;
  std::uint64_t known_ = 0;
};

Result<> move_in(const Path& stage, const Path& folder) {
  return list_recordings(stage).map([&](const std::vector<Path>& files) {
    for (const auto& file : files) {
      const auto target = folder / file.filename();
      std::error_code ignored;
      std::filesystem::create_directory(digest_path(target).parent_path(), ignored);
      std::filesystem::rename(digest_path(file), digest_path(target), ignored);
      std::filesystem::rename(file, target);
    }
    sync_folder(folder);
  });
}

Result<> import_through(const Path& stage, const ImportCommand& command) {
  Importer importer{stage, command.host};
  const auto own = list_recordings(command.history);
  if (!own) return fail(own.error());
  for (const auto& file : *own) importer.know(file);
  for (const auto& path : command.files) {
    const auto files = list_recordings(path);
    if (!files) return fail(files.error());
    for (const auto& file : *files) {
      if (auto taken = importer.take(file); !taken) return taken;
    }
  }
  // What would make every later report fail stays out.
  Bookkeeper books{Billed::owners};
  return BookReader{books}
      .read({command.history, stage})
      .and_then([&] { return books.finish(); })
      .and_then([&](const auto& /*sums*/) { return move_in(stage, command.history); })
      .and_then([&] { return write_out(importer.outcome()); });
}

}  // namespace

// All of it is taken, or nothing.
Result<> run(const ImportCommand& command) {
  if (auto prepared = prepare_reading({command.files}); !prepared) return fail(prepared.error());
  const auto lock = lock_history(command.history, ".import.lock");
  if (!lock) return fail(lock.error());
  const auto stage = Path{command.history} / ".import";
  std::filesystem::remove_all(stage);
  std::filesystem::create_directory(stage);
  auto outcome = import_through(stage, command);
  std::filesystem::remove_all(stage);
  return outcome;
}

}  // namespace zes::top
