#include "zes-top/history/keeper.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>
#include <map>
#include <utility>

#include "snapshot/codec.hpp"

namespace zes::top {
namespace {

constexpr std::chrono::seconds flush_period{4};
constexpr std::size_t batch_snapshots = 64;  // so many are written at once
constexpr std::size_t most_queued = 1024;
constexpr int files_in_limit = 8;  // at least, so that one removal takes little

bool is_removed(const UniqueFd& fd) {
  struct stat status {};
  return fd && ::fstat(fd.get(), &status) == 0 && status.st_nlink == 0;
}

// Cuts off a torn frame, so that `zstd -dc` takes the file again.
void repair(const Path& file) {
  if (load_digest(file, Billed::owners)) return;
  const auto bytes = read_whole(file);
  if (!bytes) return;
  std::error_code ignored;
  const auto whole = whole_frames(*bytes);
  if (bytes->empty()) std::filesystem::remove(file, ignored);
  // More than a batch is other damage, and what follows it may still be saved.
  if (whole < bytes->size() && bytes->size() - whole < 65536)
    std::filesystem::resize_file(file, whole, ignored);
  rebuild_digest(file);
}

}  // namespace

Result<> HistoryWriter::prepare() {
  if (lock_ && !is_removed(lock_)) return {};
  lock_ = {};
  return lock_history(settings_.folder, ".serve.lock").map([&](UniqueFd&& lock) {
    lock_ = std::move(lock);
    prune();
    unchecked_ = list_recordings(settings_.folder).value_or(std::vector<Path>{});
    std::erase_if(unchecked_, [&](const Path& file) {
      return !HistoryName::parse(file) || (!chunk_.is_empty() && file.filename() == chunk_.name());
    });
  });
}

bool HistoryWriter::is_full(const Snapshot& next) const {
  if (chunk_.is_empty()) return false;
  return !chunk_.fits(next) ||
         file_bytes_ + unwritten_.size() >= settings_.keep_bytes / files_in_limit ||
         (next.elapsed - chunk_.contents().first()->elapsed) * files_in_limit >= settings_.keep;
}

std::optional<Error> HistoryWriter::write(const std::vector<HistoryEntry>& batch) {
  if (auto prepared = prepare(); !prepared) return prepared.error();
  std::optional<Error> problem;
  const auto note = [&](const Result<>& done) {
    if (!done && !problem) problem = done.error();
  };
  if (is_removed(file_)) {
    problem = {Cause::failed, "the history's newest file was removed, and is written again"};
    note(seal());
  }
  for (const auto& [snapshot, encoded] : batch) {
    if (is_full(*snapshot)) {
      note(flush());
      note(seal());
    }
    const auto line = encoded ? encoded : std::make_shared<const std::string>(encode(*snapshot));
    if (line->size() > max_line_bytes) {
      note(fail(line_too_long()));
      continue;
    }
    chunk_.add(snapshot, *line);
    batch_.add(*line);
  }
  note(flush());
  const auto deadline = Clock::now() + std::chrono::milliseconds{200};
  for (; !unchecked_.empty() && Clock::now() < deadline; unchecked_.pop_back())
    repair(unchecked_.back());
  return problem;
}

// What does not fit is taken back, and waits for room until its file is sealed.
Result<> HistoryWriter::flush() {
  unwritten_ += batch_.take_frame();
  if (unwritten_.empty()) return {};
  const auto path = settings_.folder / chunk_.name();
  const bool is_new = !file_;
  if (is_new)
    file_ = UniqueFd{
        ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0666)};
  const auto size = file_ ? ::lseek(file_.get(), 0, SEEK_END) : 0;
  if (!file_ || !write_all(file_.get(), unwritten_) || ::fdatasync(file_.get()) != 0) {
    auto error = error_from_errno(errno, "cannot write the history " + settings_.folder.string());
    if (file_ && ::ftruncate(file_.get(), size) == 0 && size == 0) {
      file_ = {};
      ::unlink(path.c_str());
    }
    return fail(std::move(error));
  }
  if (is_new) sync_folder(settings_.folder);
  file_bytes_ += std::exchange(unwritten_, {}).size();
  return {};
}

Result<> HistoryWriter::seal() {
  if (!lock_) return {};
  file_ = {};
  file_bytes_ = 0;
  unwritten_.clear();
  auto sealed = chunk_.seal(settings_.folder);
  prune();
  if (!sealed)
    sealed.error().reason =
        error_from_errno(sealed.error().error_number,
                         "cannot write the history " + settings_.folder.string())
            .reason;
  return sealed;
}

// It leaves room for the file that comes next. A clock that jumps ahead removes nothing.
void HistoryWriter::prune() {
  const auto now =
      std::min(std::chrono::system_clock::now(), began_ + (Clock::now() - began_steady_));
  std::multimap<WallTime, std::pair<Path, std::uint64_t>, std::greater<>> newest_first;
  std::error_code error;
  for (std::filesystem::directory_iterator entry{settings_.folder, error}, end;
       !error && entry != end; entry.increment(error)) {
    const auto name = HistoryName::parse(*entry);
    struct stat status {};
    if (!name || ::stat(entry->path().c_str(), &status) != 0) continue;
    const auto last =
        std::min(name->latest(), std::chrono::system_clock::from_time_t(status.st_mtime + 1));
    auto bytes = status.st_size;
    if (::stat(digest_path(*entry).c_str(), &status) == 0) bytes += status.st_size;
    newest_first.emplace(last, std::pair{entry->path(), bytes});
  }
  std::uint64_t bytes = std::min<std::uint64_t>(settings_.keep_bytes / files_in_limit, 16U << 20U);
  for (bool is_newest = true; const auto& [last, file] : newest_first) {
    bytes += file.second;
    const bool fits = std::exchange(is_newest, false) || bytes <= settings_.keep_bytes;
    if (fits && last >= now - settings_.keep) continue;
    std::filesystem::remove(file.first, error);
    std::filesystem::remove(digest_path(file.first), error);
  }
}

HistoryKeeper::HistoryKeeper(const HistorySettings& settings)
    : thread_{[this, settings] { run(settings); }} {}

HistoryKeeper::~HistoryKeeper() {
  {
    const std::scoped_lock lock{mutex_};
    stops_ = true;
  }
  wake_.notify_one();
  thread_.join();
}

void HistoryKeeper::post(HistoryEntry entry) {
  const std::scoped_lock lock{mutex_};
  if (queue_.size() >= most_queued) {
    problem_ = {Cause::failed, "the history's disk is too slow, so samples are left out"};
    return;
  }
  queue_.push_back(std::move(entry));
  if (queue_.size() == batch_snapshots) wake_.notify_one();
}

std::optional<Error> HistoryKeeper::problem() const {
  const std::scoped_lock lock{mutex_};
  return problem_;
}

void HistoryKeeper::run(const HistorySettings& settings) {
  // Signals are for the sampling loop, and a file size limit is an error like a full disk.
  sigset_t all;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
  HistoryWriter writer{settings};
  RepeatedWarning warning{"sampling goes on"};
  std::vector<HistoryEntry> batch;
  for (bool stops = false;;) {
    auto problem = writer.write(batch);
    warning.update(problem);
    if (stops) break;
    batch.clear();
    std::unique_lock lock{mutex_};
    problem_ = std::move(problem);
    wake_.wait_for(lock, flush_period, [&] { return stops_ || queue_.size() >= batch_snapshots; });
    stops = stops_;
    batch.swap(queue_);
  }
  if (const auto sealed = writer.seal(); !sealed) warning.update(sealed.error());
}

}  // namespace zes::top
