#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "support/error.hpp"
#include "support/unique_fd.hpp"

namespace zes::top {

// A recording that is being written. It is only ever touched with the user's own rights.
class RecordFile {
 public:
  // A pipe or a character device has nothing to lose, and needs no `overwrite`.
  static Result<RecordFile> create(const std::string& path, bool overwrite);

  // A line that does not fit is taken back, and a new file that got no line is removed. An old
  // file is overwritten only once a whole line has been written.
  Result<> append(std::string_view line);

  // Some file systems tell of a full disk only now.
  Result<> finish() const;

 private:
  RecordFile(UniqueFd fd, std::string path, bool is_new);

  Result<> replace_with(std::string_view line, off_t old_size) const;
  Error undo(Written written) const;

  UniqueFd fd_;
  std::string path_;
  bool is_new_;
  off_t size_ = 0;  // of its whole lines
};

}  // namespace zes::top
