#include "support/small_file.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include <fmt/core.h>

#include "support/text.hpp"
#include "support/unique_fd.hpp"

namespace zes {
namespace {

using Deadline = std::chrono::steady_clock::time_point;

tl::unexpected<Error> refuse(std::string_view path, std::string_view cause) {
  return fail(Cause::invalid, printable(fmt::format("{}: {}", path, cause)));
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

}  // namespace

Result<std::string> read_small_file(const std::string& path, std::chrono::milliseconds patience) {
  const auto fd = open_file_or_pipe(path);
  if (!fd) return fail(fd.error());
  const auto deadline = Deadline::clock::now() + patience;
  std::string text;
  std::string chunk(std::size_t{64} << 10, '\0');
  while (text.size() <= small_file_bytes) {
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

}  // namespace zes
