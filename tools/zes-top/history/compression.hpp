#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "snapshot/recording.hpp"

struct ZSTD_CCtx_s;

namespace zes::top {

// Makes zstd frames with checksums. A file of several frames unpacks to their texts in turn.
class Compressor {
 public:
  enum class Effort : std::uint8_t { least = 1, usual = 7 };  // zstd's levels

  explicit Compressor(Effort effort = Effort::usual);

  void add(std::string_view text);

  // Ends the frame and gives it; empty if nothing was added.
  std::string take_frame();

  // Of the frame so far. It lags by what zstd still holds.
  std::size_t size() const { return frame_.size(); }

 private:
  void push(std::string_view text, bool ends);

  std::unique_ptr<ZSTD_CCtx_s, std::size_t (*)(ZSTD_CCtx_s*)> context_;
  std::string frame_;
  bool is_empty_ = true;
};

// The text of one frame that `Compressor` made, if it is whole and no longer than `most` bytes.
std::optional<std::string> unpack_frame(std::string_view frame, std::size_t most);

// The length of the whole frames at the start of `bytes`. A power cut may have torn the last.
std::size_t whole_frames(std::string_view bytes);

// A recording that is plain or packed with gzip, xz or zstd. "-" is stdin. A packed one is read up
// to `length`.
Result<Recording> open_recording(const std::string& path, std::uint64_t length = UINT64_MAX);

}  // namespace zes::top
