#include "support/toml_guard.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <fmt/core.h>

#include "support/text.hpp"
#include "support/unique_fd.hpp"

namespace zes::toml_guard {
namespace {

using namespace std::string_view_literals;
using Deadline = std::chrono::steady_clock::time_point;

tl::unexpected<Error> refuse(std::string_view path, std::string cause) {
  return fail(located(path, {.cause = std::move(cause)}));
}

tl::unexpected<Error> refuse_for_errno(std::string_view path) {
  return refuse(path, std::generic_category().message(errno));
}

// Opening a device can have effects, so the type is checked first. O_NONBLOCK keeps a pipe without
// a writer from hanging the open.
Result<UniqueFd> open_file_or_pipe(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return refuse_for_errno(path);
  if (S_ISDIR(status.st_mode)) return refuse(path, "is a folder, not a file");
  if (!S_ISREG(status.st_mode) && !S_ISFIFO(status.st_mode)) {
    return refuse(path, "is neither a regular file nor a pipe");
  }
  UniqueFd fd{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)};
  if (!fd) return refuse_for_errno(path);
  return fd;
}

bool wait_readable(int fd, Deadline deadline) {
  for (;;) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now());
    pollfd wanted{.fd = fd, .events = POLLIN};
    const int ready = ::poll(&wanted, 1, std::max(0, static_cast<int>(left.count())));
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

std::optional<std::string_view> wide_encoding(std::string_view text) {
  if (text.starts_with("\xff\xfe\0\0"sv) || text.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) return "UTF-16";
  // Without a byte order mark, every other byte of ASCII text is zero.
  const auto zero = [&](std::size_t at) { return text[at] == '\0'; };
  if (text.size() >= 4 && zero(0) != zero(1) && zero(0) == zero(2) && zero(1) == zero(3)) {
    return "UTF-16";
  }
  return std::nullopt;
}

// The index of the last byte of the string that opens at `at`. toml++ stops at a string that is
// never closed, so what follows one does not matter.
std::size_t string_end(std::string_view text, std::size_t at) {
  const char quote = text[at];
  const std::string_view triple = quote == '"' ? R"(""")" : "'''";
  const bool multiline = text.substr(at).starts_with(triple);
  for (at += multiline ? triple.size() : 1; at < text.size(); ++at) {
    if (text[at] == '\\' && quote == '"') {
      ++at;
    } else if (multiline && text.substr(at).starts_with(triple)) {
      // Quotes just before the closing three belong to the string.
      return std::min(text.find_first_not_of(quote, at), text.size()) - 1;
    } else if (!multiline && (text[at] == quote || text[at] == '\n')) {
      return at;
    }
  }
  return text.size();
}

// Follows the punctuation outside strings and comments.
class Shape {
 public:
  // The limit that `byte` breaks, if any.
  std::optional<std::string> take(char byte) {
    switch (byte) {
      case '[':
      case '{': ++depth_; break;
      case ']':
      case '}': depth_ -= depth_ > 0 ? 1 : 0; return std::nullopt;
      case '.': ++key_parts_; break;
      case '=':
      case ',': key_parts_ = 1; break;
      case '\n': key_parts_ = 1; return std::nullopt;
      default: return std::nullopt;
    }
    if (depth_ > max_nesting) return fmt::format("nested more than {} levels deep", max_nesting);
    if (key_parts_ > max_key_parts) {
      return fmt::format("a dotted key has more than {} parts", max_key_parts);
    }
    if (++items_ > max_items) return fmt::format("more than {} keys and values", max_items);
    return std::nullopt;
  }

 private:
  std::size_t depth_ = 0;
  std::size_t key_parts_ = 1;
  std::size_t items_ = 0;
};

}  // namespace

Result<std::string> read_bounded(const std::string& path, std::chrono::milliseconds patience) {
  const auto fd = open_file_or_pipe(path);
  if (!fd) return fail(fd.error());
  const auto deadline = Deadline::clock::now() + patience;
  std::string text;
  std::string chunk(std::size_t{64} << 10, '\0');
  while (text.size() <= max_bytes) {
    if (!wait_readable(fd->get(), deadline)) {
      return refuse(path, fmt::format("the pipe did not end within {} ms", patience.count()));
    }
    const auto got = ::read(fd->get(), chunk.data(), chunk.size());
    if (got == 0) break;
    if (got > 0) {
      text.append(chunk, 0, got);
    } else if (errno != EINTR && errno != EAGAIN) {
      return refuse_for_errno(path);
    }
  }
  return text;
}

std::optional<Violation> check(std::string_view text) {
  if (text.size() > max_bytes) {
    return Violation{.cause = fmt::format("is larger than {} MiB", max_mebibytes)};
  }
  if (const auto encoding = wide_encoding(text)) {
    return Violation{1, fmt::format("the file is {}; save it as UTF-8", *encoding)};
  }
  Shape shape;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"' || text[at] == '\'') {
      at = string_end(text, at);
    } else if (text[at] == '#') {
      at = std::min(text.find('\n', at), text.size()) - 1;
    } else if (auto cause = shape.take(text[at])) {
      const auto line = 1 + std::ranges::count(text.substr(0, at), '\n');
      return Violation{static_cast<std::uint32_t>(line), std::move(*cause)};
    }
  }
  return std::nullopt;
}

Error located(std::string_view name, const Violation& violation) {
  const auto line = violation.line == 0 ? "" : fmt::format(":{}", violation.line);
  return {Cause::invalid, printable(fmt::format("{}{}: {}", name, line, violation.cause))};
}

}  // namespace zes::toml_guard
