#include "zes-top/commands/books.hpp"

#include <sys/stat.h>

#include <deque>
#include <functional>
#include <future>
#include <map>

#include "snapshot/codec.hpp"
#include "zes-top/history/digests.hpp"
#include "zes-top/os/console.hpp"

namespace zes::top {
namespace {

WallTime start_of(const Path& file) {
  if (const auto name = HistoryName::parse(file)) return name->first;
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(file, ignored)) return WallTime::max();
  auto recording = open_listed(file);
  const auto first = recording ? recording->next().value_or(std::nullopt) : std::nullopt;
  return first ? first->time : WallTime::min();
}

struct DecodedLine {
  std::string text;
  Result<Snapshot> snapshot;
};

using Batch = std::vector<DecodedLine>;

Result<Batch> read_batch(Recording& recording) {
  constexpr std::size_t most_bytes = 1 << 19;
  constexpr std::size_t most_lines = 256;
  Batch batch;
  for (std::size_t bytes = 0;
       bytes < most_bytes && batch.size() < most_lines && !recording.ended();) {
    auto line = recording.next_line();
    if (!line) return fail(line.error());
    if (*line) bytes += batch.emplace_back(DecodedLine{std::move(**line)}).text.size();
  }
  return batch;
}

Batch decode_all(Batch batch) {
  for (auto& [text, snapshot] : batch) snapshot = decode(text);
  return batch;
}

// Decoding takes most of a report's time, so a few batches of lines are decoded side by side.
Result<> for_each_snapshot(Recording& recording, const std::function<void(Snapshot)>& take) {
  constexpr std::size_t most_batches = 3;
  const auto take_any = [&](std::optional<Snapshot>&& snapshot) {
    if (snapshot) take(std::move(*snapshot));
  };
  // The first tells whether it is a recording at all.
  auto done = recording.next().map(take_any);
  std::deque<std::future<Batch>> batches;
  while (done && !(recording.ended() && batches.empty())) {
    auto batch = read_batch(recording);
    if (!batch) return fail(batch.error());
    if (!batch->empty()) batches.push_back(std::async(decode_all, std::move(*batch)));
    if (batches.empty() || (batches.size() < most_batches && !recording.ended())) continue;
    for (auto& [text, snapshot] : batches.front().get()) {
      if (!done) break;
      done = snapshot ? snapshot.map([&](Snapshot& whole) { take(std::move(whole)); })
                      : recording.accept(text).map(take_any);
    }
    batches.pop_front();
  }
  return done;
}

}  // namespace

bool BookReader::read_cached(const Path& file) {
  if (owners != nullptr || !HistoryName::parse(file)) return false;
  auto digest = load_digest(file, billed);
  // A cache of root's in the service's folder would be one that the service cannot replace.
  struct stat folder {};
  if (!digest && ::stat((file.parent_path() / ".").c_str(), &folder) == 0 &&
      folder.st_uid == ::geteuid()) {
    rebuild_digest(file);
    digest = load_digest(file, billed);
  }
  if (!digest || !books.add(*digest)) return false;
  filter.look_at(*digest->first);
  filter.look_at(*digest->last);
  return true;
}

Result<> BookReader::read_lines(const Path& file) {
  auto recording = open_listed(file);
  if (!recording) return fail(recording.error());
  auto read = for_each_snapshot(*recording, [&](Snapshot snapshot) {
    if (owners != nullptr) owners->apply(snapshot);
    filter.look_at(snapshot);
    books.add(std::make_shared<const Snapshot>(std::move(snapshot)));
  });
  if (!read) return read;
  if (const auto count = recording->skipped(); count > 0) {
    report(passed_over(recording->name(), count, recording->damage()));
  }
  return {};
}

// By their starts, so that the order of the arguments does not decide which of two streams is
// billed.
Result<> BookReader::read(const std::vector<std::string>& paths, Window window) {
  std::map<std::pair<WallTime, Path>, bool> files;  // and whether it was named
  for (const auto& path : paths) {
    const auto listed = list_recordings(path, window);
    if (!listed) return fail(listed.error());
    for (const auto& file : *listed) files[{start_of(file), file}] |= file == path;
  }
  for (const auto& [place, was_named] : files) {
    const auto name = HistoryName::parse(place.second);
    name ? books.begin_file(std::chrono::microseconds{name->elapsed_us}) : books.begin_file();
    if (read_cached(place.second)) continue;
    auto done = read_lines(place.second);
    if (done) continue;
    if (was_named || done.error().cause != Cause::invalid) return done;
    report({Cause::invalid, done.error().reason, "the rest of that file is left out"});
  }
  return {};
}

}  // namespace zes::top
