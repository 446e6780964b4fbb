#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "zes-top/history/chunk.hpp"
#include "zes-top/os/console.hpp"

namespace zes::top {

struct HistorySettings {
  Path folder;
  std::chrono::seconds keep = std::chrono::days{400};
  std::uint64_t keep_bytes = std::uint64_t{10} << 30U;
};

struct HistoryEntry {
  SharedSnapshot snapshot;
  std::shared_ptr<const std::string> line;  // if it has been encoded already
};

// Keeps a sampler's snapshots. A batch is appended to the newest file as a frame of its own, and
// when that file is full it is replaced by a copy that is packed as a whole.
class HistoryWriter {
 public:
  explicit HistoryWriter(HistorySettings settings) : settings_{std::move(settings)} {}

  // Gives what went wrong, if anything. It tries again with the next batch.
  std::optional<Error> write(const std::vector<HistoryEntry>& batch);

  // Closes the newest file.
  Result<> seal();

 private:
  Result<> prepare();
  Result<> flush();
  bool is_full(const Snapshot& next) const;
  void prune();

  HistorySettings settings_;
  UniqueFd lock_;
  Chunk chunk_;
  Compressor batch_{Compressor::Effort::least};
  std::string unwritten_;  // frames of `chunk_` that the file lacks
  UniqueFd file_;
  std::uint64_t file_bytes_ = 0;
  std::vector<Path> unchecked_;  // files of earlier writers, which may have been killed
  // The wall clock at the start, which does not jump.
  WallTime began_ = std::chrono::system_clock::now();
  Time began_steady_ = Clock::now();
};

// Runs a writer on a thread of its own, so that a slow disk never delays a sample.
class HistoryKeeper {
 public:
  explicit HistoryKeeper(const HistorySettings& settings);
  HistoryKeeper(const HistoryKeeper&) = delete;
  HistoryKeeper& operator=(const HistoryKeeper&) = delete;
  ~HistoryKeeper();  // writes the rest

  void post(HistoryEntry entry);

  // Why the latest batch was not kept as it should be.
  std::optional<Error> problem() const;

 private:
  void run(const HistorySettings& settings);

  mutable std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<HistoryEntry> queue_;
  std::optional<Error> problem_;
  bool stops_ = false;
  std::thread thread_;
};

}  // namespace zes::top
