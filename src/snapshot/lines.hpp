#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/error.hpp"

namespace zes {

// Cuts a stream of bytes into lines. If `next` is called until it gives nothing, it holds no more
// than `max_line_bytes` and the latest addition.
class LineSplitter {
 public:
  void add(std::string_view bytes);

  // The next whole line that is not empty, without its newline. A line over the limit is one error
  // as soon as that is known, and its rest is passed over.
  std::optional<Result<std::string>> next();

  void clear() { *this = {}; }

  // Passes over all up to the next newline.
  void skip_line() { skipping_ = true; }

 private:
  std::string buffer_;
  std::size_t start_ = 0;     // of the next line
  std::size_t searched_ = 0;  // there is no newline from `start_` up to here
  bool skipping_ = false;
};

}  // namespace zes
