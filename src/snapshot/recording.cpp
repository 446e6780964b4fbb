#include "snapshot/recording.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>

#include <fmt/core.h>

#include "snapshot/codec.hpp"

namespace zes {
namespace {

// A file that starts with more is of another kind, and is not read to its end.
constexpr std::uint64_t max_leading_damage = 16;

// A recording that was appended to a cut one starts in the middle of a line.
Result<Snapshot> decode_or_salvage(std::string_view line) {
  auto snapshot = decode(line);
  if (snapshot || snapshot.error().cause != Cause::invalid) return snapshot;
  const auto start = line.rfind(line_start);
  return start == 0 || start == std::string_view::npos ? snapshot : decode(line.substr(start));
}

// By gzip, zstd or xz.
bool is_compressed(std::string_view start) {
  return start.starts_with("\x1f\x8b") || start.starts_with("\x28\xb5\x2f\xfd") ||
         start.starts_with("\3757zXZ");
}

// A named pipe reads as ended also before anybody has opened it to write, but has not hung up.
bool awaits_writer(int fd) {
  pollfd pipe{.fd = fd, .events = POLLIN};
  struct stat status {};
  return ::fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode) &&
         (::fcntl(fd, F_GETFL) & O_NONBLOCK) != 0 &&
         (::poll(&pipe, 1, 0) == 0 || (pipe.revents & POLLIN) != 0);
}

}  // namespace

Recording::Cursor Recording::Cursor::at(std::uint64_t offset) {
  if (offset == 0) return {};
  Cursor cursor{.offset = offset - 1};
  cursor.lines.skip_line();
  return cursor;
}

Recording::Recording(UniqueFd fd, std::string name) : fd_{std::move(fd)}, name_{std::move(name)} {
  struct stat status {};
  seekable_ = ::fstat(fd_.get(), &status) == 0 && S_ISREG(status.st_mode);
  if (!seekable_) right_.claim(fd_.get());
}

Result<Recording> Recording::open(const std::string& path, int flags) {
  UniqueFd fd{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | flags)};
  if (!fd) return fail(Cause::invalid, error_from_errno(errno, path).reason);
  return Recording{std::move(fd), path};
}

Result<std::optional<Snapshot>> Recording::next() {
  while (true) {
    auto line = next_line();
    if (!line) return fail(std::move(line.error()));
    const auto& text = *line;
    if (!text) return std::nullopt;
    auto snapshot = accept(*text);
    if (!snapshot || *snapshot) return snapshot;
  }
}

Result<std::optional<std::string>> Recording::next_line() {
  while (!cursor_.ended) {
    if (auto line = cursor_.lines.next()) {
      if (*line) return std::move(**line);
      // The line may never end, as that of /dev/zero.
      if (auto passed = pass_over(line->error()); !passed || !any_snapshot_) {
        return fail(no_recording());
      }
    } else if (auto filled = fill(cursor_); !filled) {
      return fail(std::move(filled.error()));
    } else if (!*filled) {
      return std::nullopt;
    }
  }
  if (!any_snapshot_) return fail(no_recording());
  return std::nullopt;
}

Result<std::optional<Snapshot>> Recording::accept(std::string_view line) {
  auto snapshot = decode_or_salvage(line);
  if (snapshot) {
    any_snapshot_ = true;
    return std::move(*snapshot);
  }
  if (snapshot.error().cause != Cause::invalid) return fail(named(std::move(snapshot.error())));
  return pass_over(snapshot.error()).map([] { return std::optional<Snapshot>{}; });
}

Result<Recording::Span> Recording::span() const {
  const auto time_at = [&](WallTime time) {
    return offset_of(time).and_then([&](std::uint64_t offset) { return time_from(offset); });
  };
  const auto last = time_at(WallTime::max());
  if (!last) return fail(last.error());
  return time_from(0).and_then([&](std::optional<WallTime> first) -> Result<Span> {
    if (!first) return fail(named({Cause::invalid, "there is no snapshot in it"}));
    return Span{*first, last->value_or(*first)};
  });
}

Result<> Recording::seek(WallTime time) {
  return offset_of(time).map([&](std::uint64_t offset) { cursor_ = Cursor::at(offset); });
}

// For a cursor that has no line left. False if a pipe has nothing yet.
Result<bool> Recording::fill(Cursor& cursor) const {
  if (cursor.drained) return cursor.ended = true;
  if (bytes_) return bytes_().map([&](std::string_view bytes) { return add(cursor, bytes); });
  if (is_parents()) {
    if (!right_.take_over(fd())) return false;
    cursor.lines.clear();  // the parent may have read the rest of that line
  }
  std::array<char, 16384> bytes;
  const auto size = TEMP_FAILURE_RETRY(
      seekable_ ? ::pread(fd(), bytes.data(), bytes.size(), static_cast<off_t>(cursor.offset))
                : ::read(fd(), bytes.data(), bytes.size()));
  if (size < 0 && errno == EAGAIN) return false;
  if (size < 0) return fail(Cause::invalid, error_from_errno(errno, name_).reason);
  if (size == 0 && cursor.offset == 0 && awaits_writer(fd())) return false;
  const std::string_view read(bytes.data(), size);
  if (cursor.offset == 0 && is_compressed(read)) {
    return fail(named({Cause::invalid, "it is compressed, and the driver replays only plain files",
                       "unpack it first, or use zes-top replay"}));
  }
  return add(cursor, read);
}

bool Recording::add(Cursor& cursor, std::string_view bytes) {
  cursor.offset += bytes.size();
  cursor.drained = bytes.empty();
  // The last line may lack nothing but its newline.
  cursor.lines.add(cursor.drained ? "\n" : bytes);
  return true;
}

// Of the first snapshot that starts at `offset` or later.
Result<std::optional<Recording::WallTime>> Recording::time_from(std::uint64_t offset) const {
  for (auto cursor = Cursor::at(offset); !cursor.ended;) {
    if (const auto line = cursor.lines.next()) {
      const auto snapshot = line->and_then(decode_or_salvage);
      if (snapshot) return snapshot->time;
      if (snapshot.error().cause != Cause::invalid) return fail(named(snapshot.error()));
    } else if (auto filled = fill(cursor); !filled) {
      return fail(std::move(filled.error()));
    }
  }
  return std::nullopt;
}

Result<std::uint64_t> Recording::offset_of(WallTime time) const {
  struct stat status {};
  if (!seekable_ || ::fstat(fd(), &status) != 0) {
    return fail(named({Cause::unsupported, "cannot seek in a pipe", "save it to a file first"}));
  }
  std::uint64_t low = 0;
  for (std::uint64_t high = status.st_size; high - low > 1;) {
    const auto middle = low + (high - low) / 2;
    const auto found = time_from(middle);
    if (!found) return fail(found.error());
    const auto& found_time = *found;
    (found_time && *found_time <= time ? low : high) = middle;
  }
  return low;
}

Result<> Recording::pass_over(const Error& damage) {
  damage_ = damage.reason;
  if (++skipped_ > max_leading_damage && !any_snapshot_) return fail(no_recording());
  return {};
}

Error Recording::named(Error error) const {
  error.reason = fmt::format("{}: {}", name_, error.reason);
  return error;
}

Error Recording::no_recording() const {
  return named({Cause::invalid,
                skipped_ == 0 ? "the recording is empty" : "not a recording: " + damage_,
                "make one with zes-top record"});
}

}  // namespace zes
