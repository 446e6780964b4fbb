#include "zes-top/commands/books.hpp"

#include <sys/stat.h>

#include <map>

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
  while (true) {
    auto read = recording->next();
    if (!read) return fail(read.error());
    auto& snapshot = *read;
    if (!snapshot) break;
    if (owners != nullptr) owners->apply(*snapshot);
    filter.look_at(*snapshot);
    books.add(std::make_shared<const Snapshot>(std::move(*snapshot)));
  }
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
