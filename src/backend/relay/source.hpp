#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>

#include "snapshot/lines.hpp"
#include "support/fork.hpp"
#include "support/unique_fd.hpp"

namespace zes::relay {

// What came since the last look.
struct Received {
  bool opened = false;                      // a socket or port, just now
  bool heard = false;                       // any bytes
  std::optional<Result<std::string>> line;  // the newest whole one
  std::optional<Error> trouble;             // why no more will come for now
};

// The file, socket or port at a path, whichever is there at the moment. It only reads.
class Source {
 public:
  // A FIFO or a terminal counts as a port.
  enum class Kind : std::uint8_t { file, socket, port };

  explicit Source(std::string path) : path_{std::move(path)} {}

  // Never waits, and reads no more than two of the longest lines.
  Received look();

  Kind kind() const { return kind_; }

  // For messages.
  std::string name() const;
  std::string remedy() const;

 private:
  Result<> take_over_after_fork(Received& received);
  Result<> follow_path(Received& received);
  Result<> open(const struct stat& status);
  Result<> drain(Received& received);
  Error explain(int code) const;

  std::string path_;
  Kind kind_ = Kind::file;
  std::optional<struct stat> opened_;  // what `fd_` is, or the file that was read last
  UniqueFd fd_;
  ReadingRight right_;  // to `fd_`
  LineSplitter lines_;
};

}  // namespace zes::relay
