#include "zes-top/history/chunk.hpp"

#include <utility>

namespace zes::top {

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
  });
}

}  // namespace zes::top
