#include "zes-top/history/compression.hpp"

#include <archive.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "snapshot/codec.hpp"
#include "zes-top/os/privileges.hpp"

namespace zes::top {
namespace {

class Unpacker {
 public:
  Unpacker(UniqueFd fd, std::string name, std::uint64_t length)
      : fd_{std::move(fd)}, name_{std::move(name)}, left_{length} {}

  Result<> open() {
    auto* reader = archive_.get();
    for (const auto support : {archive_read_support_filter_gzip, archive_read_support_filter_xz,
                               archive_read_support_filter_zstd, archive_read_support_format_empty,
                               archive_read_support_format_raw}) {
      support(reader);
    }
    archive_entry* entry = nullptr;
    int status = archive_read_open(reader, this, nullptr, read_packed, nullptr);
    if (status == ARCHIVE_OK) status = archive_read_next_header(reader, &entry);
    ended_ = status == ARCHIVE_EOF;
    return status == ARCHIVE_OK || ended_ ? Result<>{} : fail(problem());
  }

  bool is_plain() const { return archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE; }
  UniqueFd take_fd() { return std::move(fd_); }

  Result<std::string_view> next() {
    const void* start = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    const int status =
        ended_ ? ARCHIVE_EOF : archive_read_data_block(archive_.get(), &start, &size, &offset);
    if (status == ARCHIVE_EOF) return std::string_view{};
    if (status != ARCHIVE_OK) {
      // A file that was cut short ends as one with a cut line does.
      ended_ = true;
      return is_drained_ ? Result<std::string_view>{"\n{"} : fail(problem());
    }
    const std::string_view text{static_cast<const char*>(start), size};
    barren_ = text.find("zes_snapshot") == std::string_view::npos ? barren_ + size : 0;
    if (!is_plain() && inflates_without_end()) {
      return fail(Cause::invalid,
                  name_ + ": not a recording: it unpacks to far more than snapshots would");
    }
    return text;
  }

 private:
  static la_ssize_t read_packed(archive* reader, void* self, const void** start) {
    auto& input = *static_cast<Unpacker*>(self);
    *start = input.block_.data();
    const auto size =
        TEMP_FAILURE_RETRY(::read(input.fd_.get(), input.block_.data(),
                                  std::min<std::uint64_t>(input.block_.size(), input.left_)));
    if (size < 0)
      archive_set_error(reader, errno, "%s", std::generic_category().message(errno).c_str());
    input.left_ -= std::max<ssize_t>(size, 0);
    input.is_drained_ = size == 0;
    return size;
  }

  // The lines of an idle card with 63 VFs pack to a thousandth.
  bool inflates_without_end() const {
    constexpr la_int64_t most_ratio = 4000;
    const auto unpacked = archive_filter_bytes(archive_.get(), 0);
    const auto packed = archive_filter_bytes(archive_.get(), -1);
    return barren_ > 4 * max_line_bytes ||
           unpacked > (std::int64_t{64} << 20) + most_ratio * packed;
  }

  Error problem() const {
    const char* why = archive_error_string(archive_.get());
    return {Cause::invalid,
            fmt::format("{}: {}", name_, why != nullptr ? why : "it cannot be unpacked")};
  }

  UniqueFd fd_;
  std::string name_;
  std::uint64_t left_;
  std::unique_ptr<archive, int (*)(archive*)> archive_{archive_read_new(), archive_read_free};
  std::array<char, 65536> block_{};
  std::size_t barren_ = 0;  // bytes since the last snapshot began
  bool is_drained_ = false;
  bool ended_ = false;
};

Result<UniqueFd> open_input(const std::string& path) {
  if (path != "-") return open_as_user(path, O_RDONLY);
  UniqueFd copy{::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
  if (!copy) return fail(error_from_errno(errno, "stdin"));
  return copy;
}

}  // namespace

// Lines differ from the one before only in their numbers, so a small window does.
Compressor::Compressor(Effort effort) : context_{ZSTD_createCCtx(), ZSTD_freeCCtx} {
  for (const auto& [parameter, value] :
       {std::pair{ZSTD_c_compressionLevel, static_cast<int>(effort)},
        {ZSTD_c_windowLog, 18},
        {ZSTD_c_hashLog, 16},
        {ZSTD_c_checksumFlag, 1}}) {
    ZSTD_CCtx_setParameter(context_.get(), parameter, value);
  }
}

void Compressor::add(std::string_view text) {
  is_empty_ = false;
  push(text, false);
}

std::string Compressor::take_frame() {
  if (!std::exchange(is_empty_, true)) push({}, true);
  return std::exchange(frame_, {});
}

void Compressor::push(std::string_view text, bool ends) {
  ZSTD_inBuffer input{text.data(), text.size(), 0};
  for (bool more = true; more;) {
    std::array<char, 4096> bytes;
    ZSTD_outBuffer output{bytes.data(), bytes.size(), 0};
    const auto left =
        ZSTD_compressStream2(context_.get(), &output, &input, ends ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(left) != 0) throw std::runtime_error{ZSTD_getErrorName(left)};
    frame_.append(bytes.data(), output.pos);
    more = ends ? left != 0 : input.pos < input.size;
  }
}

std::optional<std::string> unpack_frame(std::string_view frame, std::size_t most) {
  for (auto room = std::size_t{1} << 16U; room <= most; room *= 4) {
    std::string text(room, '\0');
    const auto size = ZSTD_decompress(text.data(), room, frame.data(), frame.size());
    if (ZSTD_isError(size) != 0) continue;
    text.resize(size);
    return text;
  }
  return std::nullopt;
}

std::size_t whole_frames(std::string_view bytes) {
  std::size_t length = 0;
  while (length < bytes.size()) {
    const auto size = ZSTD_findFrameCompressedSize(&bytes[length], bytes.size() - length);
    if (ZSTD_isError(size) != 0) break;
    length += size;
  }
  return length;
}

Result<Recording> open_recording(const std::string& path, std::uint64_t length) {
  auto input = open_input(path);
  if (!input) return fail(Cause::invalid, input.error().reason);
  struct stat status {};
  const bool is_regular = ::fstat(input->get(), &status) == 0 && S_ISREG(status.st_mode);
  const auto name = path == "-" ? "stdin" : path;
  const auto unpacker = std::make_shared<Unpacker>(std::move(*input), name, length);
  return unpacker->open().map([&] {
    if (is_regular && unpacker->is_plain()) return Recording{unpacker->take_fd(), name};
    return Recording{[unpacker] { return unpacker->next(); }, name};
  });
}

}  // namespace zes::top
