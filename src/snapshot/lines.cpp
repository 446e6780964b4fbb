#include "snapshot/lines.hpp"

#include <utility>

#include "snapshot/codec.hpp"

namespace zes {

void LineSplitter::add(std::string_view bytes) {
  buffer_.erase(0, start_);
  searched_ -= std::exchange(start_, 0);
  buffer_ += bytes;
}

std::optional<Result<std::string>> LineSplitter::next() {
  for (auto end = buffer_.find('\n', searched_); end != std::string::npos;
       end = buffer_.find('\n', searched_)) {
    const auto line = std::string_view{buffer_}.substr(start_, end - start_);
    start_ = searched_ = end + 1;
    if (std::exchange(skipping_, false) || line.empty() || line == "\r") continue;
    if (line.size() > max_line_bytes) return fail(line_too_long());
    return std::string{line};
  }

  searched_ = buffer_.size();
  if (!skipping_ && searched_ - start_ <= max_line_bytes) return std::nullopt;
  start_ = searched_;
  if (std::exchange(skipping_, true)) return std::nullopt;
  return fail(line_too_long());
}

}  // namespace zes
