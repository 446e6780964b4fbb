#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "snapshot/lines.hpp"
#include "snapshot/snapshot.hpp"
#include "support/fork.hpp"
#include "support/unique_fd.hpp"

namespace zes {

// Reads the snapshots of a file or a pipe, in constant memory. Its errors start with its name.
class Recording {
 public:
  using WallTime = std::chrono::system_clock::time_point;

  struct Span {
    WallTime first;
    WallTime last;
  };

  // It waits for a pipe's data unless `fd` is non-blocking.
  Recording(UniqueFd fd, std::string name);

  // Gives the next bytes, which last until the next call, and none at the end.
  using Bytes = std::function<Result<std::string_view>()>;

  Recording(Bytes bytes, std::string name) : name_{std::move(name)}, bytes_{std::move(bytes)} {}

  // `flags` are added to those of open(2).
  static Result<Recording> open(const std::string& path, int flags = 0);

  const std::string& name() const { return name_; }
  int fd() const { return fd_.get(); }

  // Nothing at the end, or while a non-blocking pipe has no whole line. Cut and damaged lines are
  // passed over. It fails at a newer version, and for a file that is empty or of another kind.
  Result<std::optional<Snapshot>> next();

  // The two halves of `next`, for a caller who need not decode every line.
  Result<std::optional<std::string>> next_line();
  Result<std::optional<Snapshot>> accept(std::string_view line);

  bool ended() const { return cursor_.ended; }

  // The lines passed over so far, and what was wrong with the latest.
  std::uint64_t skipped() const { return skipped_; }
  const std::string& damage() const { return damage_; }

  // Whether it is a regular file, which the next two need.
  bool seekable() const { return seekable_; }

  // The times of the first and the last snapshot. It does not move `next`.
  Result<Span> span() const;

  // Makes `next` give the last snapshot at or before `time`, or else the first. It bisects, so
  // where the wall clock was set back it finds one of the places that fit.
  Result<> seek(WallTime time);

  // Whether it is a pipe that the process from which this one was forked still reads.
  bool is_parents() const { return !seekable_ && !bytes_ && !right_.is_held(); }

 private:
  struct Cursor {
    std::uint64_t offset = 0;  // of the next read
    LineSplitter lines;
    bool drained = false;
    bool ended = false;

    // At the first line that starts at `offset` or later.
    static Cursor at(std::uint64_t offset);
  };

  Result<bool> fill(Cursor& cursor) const;
  static bool add(Cursor& cursor, std::string_view bytes);
  Result<std::optional<WallTime>> time_from(std::uint64_t offset) const;
  Result<std::uint64_t> offset_of(WallTime time) const;
  Result<> pass_over(const Error& damage);
  Error named(Error error) const;
  Error no_recording() const;

  UniqueFd fd_;
  std::string name_;
  Bytes bytes_;  // in place of `fd_`
  bool seekable_ = false;
  mutable ReadingRight right_;  // to a pipe
  Cursor cursor_;
  bool any_snapshot_ = false;
  std::uint64_t skipped_ = 0;
  std::string damage_;
};

}  // namespace zes
