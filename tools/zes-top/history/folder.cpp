#include "zes-top/history/folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <map>
#include <utility>

#include <fmt/chrono.h>

#include "support/text.hpp"
#include "zes-top/history/compression.hpp"

namespace zes::top {
namespace {

constexpr std::string_view history_suffix = ".jsonl.zst";

// FNV-1a, which is the same in every build.
std::uint64_t hash_of(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

bool may_be_recording(const Path& file) {
  const auto name = file.filename().string();
  return name.find(".jsonl") != std::string::npos || name.ends_with(".json") ||
         name.ends_with(".zst") || name.ends_with(".gz") || name.ends_with(".xz");
}

Result<std::vector<Path>> files_below(const Path& folder) {
  std::vector<Path> files;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry{folder, error}, end;
       !error && entry != end; entry.increment(error)) {
    std::error_code gone;
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file(gone) && may_be_recording(*entry)) {
      files.push_back(*entry);
    }
  }
  if (!error) return files;
  const bool is_denied = error.value() == EACCES && folder == service_history;
  return fail(Cause::invalid, error_from_errno(error.value(), folder.string()).reason,
              is_denied ? "join the group render, or use sudo" : "");
}

}  // namespace

HistoryName HistoryName::of(const Snapshot& first) {
  return {std::chrono::floor<std::chrono::seconds>(first.time),
          fmt::format("{:016x}", hash_of(first.host + ' ' + first.stream)),
          static_cast<std::uint64_t>(first.elapsed.count())};
}

std::optional<HistoryName> HistoryName::parse(const Path& file) {
  const auto name = file.filename().string();
  std::tm fields{};
  const char* end = ::strptime(name.c_str(), "%Y-%m-%dT%H-%M-%SZ_", &fields);
  if (end == nullptr || fields.tm_year < 70 || fields.tm_year > 300) return std::nullopt;
  auto rest = between(end, "", history_suffix);
  const auto stream = take_field(rest, '_');
  const auto elapsed_us = parse_number<std::uint64_t>(rest);
  if (!elapsed_us) return std::nullopt;
  return HistoryName{std::chrono::system_clock::from_time_t(::timegm(&fields)), std::string{stream},
                     *elapsed_us};
}

std::string HistoryName::str() const {
  return fmt::format("{:%Y-%m-%dT%H-%M-%S}Z_{}_{}{}",
                     fmt::gmtime(std::chrono::system_clock::to_time_t(first)), stream, elapsed_us,
                     history_suffix);
}

Result<std::vector<Path>> list_recordings(const Path& path, Window window) {
  constexpr std::chrono::hours margin{2};  // for the other end of an interval
  std::error_code ignored;
  if (path == "-" || !std::filesystem::is_directory(path, ignored)) return std::vector{path};
  return files_below(path).map([&](std::vector<Path>&& files) {
    std::ranges::sort(files, {}, &Path::filename);
    std::map<std::string, std::size_t> ranks;  // of streams, by their first file
    std::multimap<std::pair<std::size_t, std::uint64_t>, Path> in_order;
    for (auto& file : files) {
      const auto name = HistoryName::parse(file);
      if (name && (name->latest() + margin < window.since || name->first - margin > window.until))
        continue;
      const auto rank =
          ranks.try_emplace(name ? name->stream : file.string(), ranks.size()).first->second;
      in_order.emplace(std::pair{rank, name ? name->elapsed_us : 0}, std::move(file));
    }
    files.clear();
    for (auto& [place, file] : in_order) files.push_back(std::move(file));
    return std::move(files);
  });
}

// libarchive would drop up to 128 KiB of good text with a torn frame.
Result<Recording> open_listed(const Path& file) {
  const auto whole = HistoryName::parse(file) ? read_whole(file).map(whole_frames).value_or(0) : 0;
  return open_recording(file, whole != 0 ? whole : UINT64_MAX);
}

Result<std::string> read_whole(const Path& file) {
  const UniqueFd fd{::open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status {};
  if (!fd || ::fstat(fd.get(), &status) != 0) return fail(error_from_errno(errno, file.string()));
  if (status.st_size > 64 << 20) return fail(error_from_errno(EFBIG, file.string()));
  std::string bytes(status.st_size, '\0');
  const auto size = ::read(fd.get(), bytes.data(), bytes.size());
  if (size < 0) return fail(error_from_errno(errno, file.string()));
  bytes.resize(size);
  return bytes;
}

Result<> replace_whole(const Path& file, std::string_view bytes, bool durable) {
  const auto draft = file.parent_path() / fmt::format(".draft-{}", ::getpid());
  ::unlink(draft.c_str());
  const UniqueFd fd{::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
  if (!fd || !write_all(fd.get(), bytes) || (durable && ::fdatasync(fd.get()) != 0) ||
      ::rename(draft.c_str(), file.c_str()) != 0) {
    auto error = error_from_errno(errno, "cannot write " + file.string());
    ::unlink(draft.c_str());
    return fail(std::move(error));
  }
  if (durable) sync_folder(file.parent_path());
  return {};
}

void sync_folder(const Path& folder) {
  if (const UniqueFd fd{::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)})
    ::fsync(fd.get());
}

// Whoever can open a lock can hold it, so readers cannot.
Result<UniqueFd> lock_history(const Path& folder, const char* name) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  UniqueFd fd{::open((folder / name).c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)};
  if (!fd) return fail(error_from_errno(errno, "cannot write the history " + folder.string()));
  if (::flock(fd.get(), LOCK_EX | LOCK_NB) == 0) return fd;
  return fail(Cause::failed, "another zes-top writes the history " + folder.string());
}

}  // namespace zes::top
