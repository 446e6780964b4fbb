#include "zes-top/source/tape.hpp"

#include <algorithm>
#include <utility>

#include "snapshot/codec.hpp"

namespace zes::top {

Result<Tape> Tape::open(const std::string& path, Window window) {
  const auto files = list_recordings(path, window);
  if (!files) return fail(files.error());
  if (files->empty()) return fail(Cause::unavailable, path + " has no recording of that time");
  Tape tape;
  tape.name_ = path == "-" ? "stdin" : path;
  tape.window_ = window;
  for (const auto& file : *files) tape.parts_.push_back({file});
  if (auto opened = tape.open_part(0); !opened) return fail(opened.error());
  std::error_code ignored;
  tape.seekable_ = (tape.file_ && tape.file_->seekable()) ||
                   (path != "-" && std::filesystem::is_regular_file(files->front(), ignored));
  return tape;
}

Result<> Tape::open_part(std::size_t part) {
  damage_ = damage();
  skipped_ = skipped();
  file_.reset();
  part_ = part;
  is_new_file_ = true;
  return open_listed(parts_[part].path).map([&](Recording&& file) {
    file_.emplace(std::move(file));
  });
}

// Only a file's first line is decoded here, which tells what is wrong with one of another kind.
Result<std::optional<Tape::Line>> Tape::read_line() {
  while (file_) {
    auto read = file_->next_line();
    if (!read) return fail(read.error());
    auto& text = *read;
    if (!text) break;
    if (const auto stamp = peek(*text); stamp && !is_new_file_)
      return Line{std::move(*text), stamp->time};
    const auto decoded = file_->accept(*text);
    if (!decoded) return fail(decoded.error());
    if (const auto& snapshot = *decoded) {
      is_new_file_ = false;
      return Line{std::move(*text), snapshot->time};
    }
  }
  return std::nullopt;
}

Result<std::optional<Tape::Line>> Tape::next_line() {
  auto read = read_line();
  // One bad file does not end a folder, whose oldest may even be removed meanwhile.
  while (parts_.size() > 1 && (!read || !*read)) {
    if (!read) damage_ = read.error().reason;
    skipped_ += read ? 0 : 1;
    if (part_ + 1 == parts_.size()) return std::nullopt;
    read = open_part(part_ + 1).and_then([&] { return read_line(); });
    if (span_) offset_ = parts_[part_].offset;
  }
  if (!read) return read;
  if (auto& line = *read) {
    if (last_ && line->time + offset_ < last_->position) {
      offset_ = last_->position - line->time + std::chrono::milliseconds{1};
    }
    line->position = line->time + offset_;
    last_ = {{}, line->time, line->position};
  }
  return read;
}

Result<std::optional<Snapshot>> Tape::next() {
  while (true) {
    std::optional<Line> passed;
    auto line = std::exchange(ahead_, std::nullopt);
    while (!line || line->position <= target_ ||
           !window_.contains(line->time - std::chrono::microseconds{1})) {
      if (line) passed = std::move(line);
      auto read = next_line();
      if (!read) return fail(read.error());
      line = std::move(*read);
      if (!line) break;
    }
    const bool has_sought = std::exchange(target_, WallTime::min()) != WallTime::min();
    follows_on_ = !passed;
    if (passed && (line || has_sought)) ahead_ = std::exchange(line, std::move(passed));
    if (!line || !file_) return std::nullopt;
    given_ = line->position;
    auto snapshot = file_->accept(line->text);
    if (!snapshot || *snapshot) return snapshot;
  }
}

// Whether it is one plain file of one stream, in which the clock was not set, so that it can be
// bisected.
bool Tape::is_steady() const {
  if (parts_.size() > 1 || !file_ || !file_->seekable()) return false;
  Recording copy{UniqueFd{::dup(file_->fd())}, name_};
  const auto first = copy.next().value_or(std::nullopt);
  const auto last =
      copy.seek(WallTime::max()).and_then([&] { return copy.next(); }).value_or(std::nullopt);
  return first && last && first->stream == last->stream &&
         std::chrono::abs(last->time - first->time - (last->elapsed - first->elapsed)) <
             std::chrono::seconds{2};
}

Result<> Tape::index() {
  auto end = WallTime::min();
  for (auto& [path, first, offset] : parts_) {
    Recording::Span times{};
    if (const auto name = HistoryName::parse(path)) {
      std::error_code ignored;
      const WallTime written =
          std::chrono::file_clock::to_sys(std::filesystem::last_write_time(path, ignored));
      times = {name->first, std::clamp(written, name->first, name->latest())};
    } else {
      auto scan = open(path);
      if (!scan) return fail(scan.error());
      auto read = scan->next_line();
      if (!read) return fail(read.error());
      times.first = read->value_or(Line{}).position;
      for (; read && *read; read = scan->next_line()) times.last = read->value_or(Line{}).position;
    }
    // A name has whole seconds, and a file is written a little after its last snapshot.
    const bool overlaps = end > times.first + std::chrono::seconds{10};
    first = overlaps ? end : times.first;
    offset = first - times.first;
    end = times.last + offset;
    latest_ = std::max(latest_, times.last);
  }
  span_ = {parts_.front().first, end};
  return {};
}

Result<Recording::Span> Tape::span() {
  Result<Recording::Span> whole = span_.value_or(Recording::Span{});
  if (file_ && is_steady()) {
    whole = file_->span();
    if (whole) latest_ = whole->last;
  } else if (!span_) {
    whole = index().map([&] { return span_.value_or(Recording::Span{}); });
  }
  return whole.map([&](Recording::Span all) {
    const auto first = std::clamp(window_.since, all.first, all.last);
    return Recording::Span{first, std::clamp(window_.until, first, all.last)};
  });
}

Result<> Tape::seek(WallTime position) {
  ahead_.reset();
  last_.reset();
  offset_ = {};
  if (file_ && is_steady()) return file_->seek(position);
  target_ = position;
  if (!span_ && parts_.size() > 1) {
    if (auto indexed = index(); !indexed) return indexed;
  }
  // The snapshot before a file's first may be wanted.
  const auto after =
      std::ranges::upper_bound(parts_, position - std::chrono::seconds{1}, {}, &Part::first);
  const std::size_t part = after == parts_.begin() ? 0 : after - parts_.begin() - 1;
  offset_ = parts_[part].offset;
  if (parts_[part].path != "-") return open_part(part);
  return file_ ? file_->seek(WallTime::min()) : Result<>{};
}

}  // namespace zes::top
