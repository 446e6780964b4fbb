#include "backend/relay/source.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>

#include <fmt/core.h>

#include "snapshot/codec.hpp"
#include "support/text.hpp"

namespace zes::relay {
namespace {

constexpr std::size_t max_look_bytes = 2 * max_line_bytes;

constexpr const char* share_port_remedy =
    "let zes-shim-guest.service have it, which serves any number that leave ZES_SHIM_BACKEND unset";

bool is_unchanged(const struct stat& old, const struct stat& now) {
  if (old.st_dev != now.st_dev || old.st_ino != now.st_ino) return false;
  // A file that replaces another often gets the inode number of the one before.
  return !S_ISREG(now.st_mode) ||
         (old.st_size == now.st_size && old.st_ctim.tv_sec == now.st_ctim.tv_sec &&
          old.st_ctim.tv_nsec == now.st_ctim.tv_nsec);
}

// Gives the descriptor, or errno.
tl::expected<UniqueFd, int> open_path(const std::string& path, int flags) {
  UniqueFd fd{::open(path.c_str(), flags | O_CLOEXEC)};
  if (!fd) return tl::unexpected{errno};
  return fd;
}

tl::expected<UniqueFd, int> connect_to(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    return open_path(path, O_PATH).and_then([](const UniqueFd& node) {
      return connect_to(fmt::format("/proc/self/fd/{}", node.get()));
    });
  }
  path.copy(address.sun_path, path.size());
  UniqueFd fd{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  if (!fd || ::connect(fd.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0) {
    return tl::unexpected{errno};
  }
  return fd;
}

}  // namespace

Received Source::look() {
  if (fd_ && right_.was_closed(fd_.get())) {
    fd_.release();
    opened_.reset();
  }
  Received received;
  auto done = follow_path(received);
  if (fd_) done = take_over_after_fork(received).and_then([&] { return drain(received); });
  // A publisher may have gone and come back since the last look.
  if (!done && kind_ == Kind::socket && !received.opened && !opened_) {
    done = follow_path(received).and_then([&] { return drain(received); });
  }
  if (!done) received.trouble = std::move(done.error());
  return received;
}

std::string Source::name() const { return "the relay at " + printable(path_); }

std::string Source::remedy() const {
  return kind_ == Kind::port
             ? "check that zes-top serve --publish runs on the host, on this port's socket"
             : "check that zes-top serve --publish runs, and writes there";
}

// A child keeps the inherited descriptor until it has a better one: a daemon that drops its rights
// may not be able to open the path again.
Result<> Source::take_over_after_fork(Received& received) {
  if (kind_ == Kind::file || right_.is_held()) return {};
  lines_.clear();  // the parent may have read the rest of that line
  if (right_.take_over(fd_.get())) return {};
  if (kind_ == Kind::port) {
    return fail(Cause::unavailable,
                name() + " stays with the process that this one was forked from",
                share_port_remedy);
  }
  auto own = connect_to(path_);
  if (!own) return fail(explain(own.error()));
  fd_ = std::move(*own);
  right_.claim(fd_.get());
  received.opened = true;
  return {};
}

Result<> Source::follow_path(Received& received) {
  struct stat status {};
  if (::stat(path_.c_str(), &status) != 0) return fail(explain(errno));
  if (opened_ && is_unchanged(*opened_, status)) return {};
  return open(status).map([&] { received.opened = kind_ != Kind::file; });
}

Result<> Source::open(const struct stat& status) {
  fd_ = {};
  opened_.reset();
  lines_.clear();
  if (S_ISDIR(status.st_mode) || S_ISBLK(status.st_mode)) {
    return fail(Cause::invalid, name() + " is not a file, a socket or a port",
                "give the path that was given to --publish");
  }
  kind_ = Kind::port;
  if (S_ISREG(status.st_mode)) kind_ = Kind::file;
  if (S_ISSOCK(status.st_mode)) kind_ = Kind::socket;

  auto fd = kind_ == Kind::socket ? connect_to(path_)
                                  : open_path(path_, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!fd) return fail(explain(fd.error()));
  fd_ = std::move(*fd);
  opened_ = status;
  if (kind_ != Kind::file) right_.claim(fd_.get());

  // Of a file that grows, only the end counts.
  constexpr auto tail = static_cast<off_t>(max_line_bytes + 1);
  if (kind_ == Kind::file && status.st_size > tail) ::lseek(fd_.get(), -tail, SEEK_END);
  return {};
}

Result<> Source::drain(Received& received) {
  std::array<char, 16384> buffer;
  ssize_t bytes = 0;
  for (std::size_t total = 0; total < max_look_bytes; total += static_cast<std::size_t>(bytes)) {
    bytes = TEMP_FAILURE_RETRY(::read(fd_.get(), buffer.data(), buffer.size()));
    if (bytes <= 0) break;
    received.heard = true;
    lines_.add({buffer.data(), static_cast<std::size_t>(bytes)});
    while (auto line = lines_.next()) received.line = std::move(line);
  }
  const int code = bytes < 0 ? errno : 0;
  if (kind_ != Kind::file && (bytes > 0 || code == EAGAIN)) return {};

  // A port reads as ended while nothing is connected on the host, and works again afterwards.
  if (kind_ == Kind::port && code == 0) {
    return fail(Cause::unavailable, name() + " has no publisher", remedy());
  }
  fd_ = {};
  if (kind_ == Kind::file && code == 0) return {};
  opened_.reset();
  if (code != 0) return fail(explain(code));
  return fail(Cause::unavailable, name() + " was closed by its publisher", remedy());
}

Error Source::explain(int code) const {
  auto error = error_from_errno(code, name());
  if (code == EBUSY) {
    return {Cause::unavailable, name() + " is busy: a port has one reader at a time",
            share_port_remedy};
  }
  if (error.cause == Cause::permission) {
    error.remedy = kind_ == Kind::port
                       ? "start zes-shim-guest.service, which reads the port for every user"
                       : "give this user access to it and to its folder";
  } else if (error.cause != Cause::exhausted) {
    error.cause = Cause::unavailable;
    error.remedy = remedy();
  }
  return error;
}

}  // namespace zes::relay
