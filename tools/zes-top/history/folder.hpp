#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "snapshot/recording.hpp"
#include "zes-top/billing/periods.hpp"

// A history is a folder of files that each hold at most an hour of one stream.
namespace zes::top {

using Path = std::filesystem::path;

inline constexpr const char* service_history = "/var/lib/zes-top";

// What the name of one of its files tells: 2026-03-01T03-00-00Z_STREAM_ELAPSED.jsonl.zst.
struct HistoryName {
  WallTime first;                // to the second
  std::string stream;            // a hash of its host and its id
  std::uint64_t elapsed_us = 0;  // from which on it holds all that was taken of the stream

  static HistoryName of(const Snapshot& first);
  static std::optional<HistoryName> parse(const Path& file);
  std::string str() const;

  // No snapshot in the file is later.
  WallTime latest() const {
    return std::chrono::floor<std::chrono::hours>(first) + std::chrono::hours{1};
  }
};

// The recordings that `path` stands for: itself, or those in and below a folder. Files of a history
// come stream by stream, each in its own order, and those that are far from `window` are left out.
Result<std::vector<Path>> list_recordings(const Path& path, Window window = {});

// As `open_recording`, but a history's file is read only as far as it is whole.
Result<Recording> open_listed(const Path& file);

// A regular file of up to 64 MiB.
Result<std::string> read_whole(const Path& file);

// Gives `file` all of `bytes` or leaves it as it was. If `durable`, that survives a power cut.
Result<> replace_whole(const Path& file, std::string_view bytes, bool durable);

// Makes the names in `folder` survive a power cut.
void sync_folder(const Path& folder);

// Creates the folder if need be. It fails while another process holds the lock of that `name`.
Result<UniqueFd> lock_history(const Path& folder, const char* name);

}  // namespace zes::top
