#include "zes-top/history/chunk.hpp"

#include <algorithm>
#include <utility>

namespace zes::top {

std::string Chunk::name() const {
  const auto& first = *digester_.first();
  auto name = HistoryName::of(first);
  if (sealed_ && sealed_->stream == first.stream && sealed_->host == first.host) {
    name.elapsed_us = std::min<std::uint64_t>(name.elapsed_us, sealed_->elapsed.count() + 1);
  }
  return name.str();
}

Result<> Chunk::seal(const Path& folder) {
  if (is_empty()) return {};
  const auto file = folder / name();
  const auto sums = std::exchange(digester_, {});
  text_bytes_ = 0;
  return replace_whole(file, packer_.take_frame(), /*durable=*/true).map([&] {
    std::error_code ignored;
    std::filesystem::last_write_time(file, std::chrono::file_clock::from_sys(sums.last()->time),
                                     ignored);
    sums.save(file);
    sealed_ = sums.last();
  });
}

}  // namespace zes::top
