#pragma once

#include <optional>
#include <vector>

#include "zes-top/history/folder.hpp"

namespace zes::top {

// A recording or a folder of them, played in order. Its position is the wall clock, but goes on
// where that was set back.
class Tape {
 public:
  // It gives the snapshots within `window`, and the one before them.
  static Result<Tape> open(const std::string& path, Window window = {});

  const std::string& name() const { return name_; }
  bool seekable() const { return seekable_; }

  Result<std::optional<Snapshot>> next();

  // Of the snapshot that `next` gave last.
  WallTime position() const { return given_; }
  bool follows_on() const { return follows_on_; }

  // The first and the last position. A history's are estimates.
  Result<Recording::Span> span();

  // The latest clock time in it, once `span` has been asked for.
  WallTime latest() const { return latest_; }

  // Makes `next` give the last snapshot at or before `position`, or else the first.
  Result<> seek(WallTime position);

  // The lines passed over so far, and what was wrong with the latest.
  std::uint64_t skipped() const { return skipped_ + (file_ ? file_->skipped() : 0); }
  const std::string& damage() const {
    return file_ && file_->skipped() > 0 ? file_->damage() : damage_;
  }

 private:
  struct Part {
    Path path;
    WallTime first;               // its position, once `index` has run
    WallTime::duration offset{};  // of that from the wall clock
  };

  struct Line {
    std::string text;
    WallTime time;
    WallTime position;
  };

  Result<> open_part(std::size_t part);
  Result<std::optional<Line>> read_line();
  Result<std::optional<Line>> next_line();
  Result<> index();
  bool is_steady() const;

  std::string name_;
  Window window_;
  bool seekable_ = true;
  std::vector<Part> parts_;
  std::optional<Recording::Span> span_;
  std::size_t part_ = 0;
  std::optional<Recording> file_;
  bool is_new_file_ = true;
  std::optional<Line> last_;   // that was read; without its text
  std::optional<Line> ahead_;  // to be given next
  WallTime::duration offset_{};
  WallTime target_ = WallTime::min();
  WallTime given_;
  WallTime latest_;
  bool follows_on_ = true;
  std::uint64_t skipped_ = 0;
  std::string damage_;
};

}  // namespace zes::top
