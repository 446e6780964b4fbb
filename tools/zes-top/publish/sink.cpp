#include "zes-top/publish/sink.hpp"

#include <fcntl.h>
#include <linux/sockios.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>
#include <utility>
#include <vector>

#include "zes-top/publish/publish_path.hpp"

namespace zes::top {
namespace {

class FileSink final : public Sink {
 public:
  explicit FileSink(const std::filesystem::path& path) : path_{path} {}

  // A file that cannot be replaced is removed, since its VF may have a new owner.
  Result<> publish(const Content& content) override {
    if (path_.is_held() && put(content)) return {};
    stream_ = VfStream{VfStream::Start::random};
    return path_.clear().and_then([&] { return put(content); });
  }

 private:
  Result<> put(const Content& content) { return path_.put_file(*content.line_for(stream_)); }

  PublishPath path_;
  VfStream stream_{VfStream::Start::random};
};

void turn_away(const UniqueFd& socket, const Content& content) {
  const auto line =
      '\n' + encode({.stream = new_stream_id(),
                     .time = std::chrono::system_clock::now(),
                     .interval = content.interval,
                     .absence = Error{Cause::unavailable, "the socket has too many readers",
                                      "publish a file, which has no limit"}});
  ::send(socket.get(), line.data(), line.size(), MSG_NOSIGNAL);
}

class SocketSink final : public Sink {
 public:
  SocketSink(const std::filesystem::path& path, std::size_t max_readers)
      : path_{path}, max_readers_{max_readers}, epoll_{::epoll_create1(EPOLL_CLOEXEC)} {}

  // Sets errno if it fails.
  bool reserve_fds() {
    reserved_fds_.resize(std::min(reserved_fds_.size(), max_readers_ - readers_.size()));
    while (epoll_ && readers_.size() + reserved_fds_.size() < max_readers_) {
      UniqueFd spare{::fcntl(epoll_.get(), F_DUPFD_CLOEXEC, 0)};
      if (!spare) return false;
      reserved_fds_.push_back(std::move(spare));
    }
    return static_cast<bool>(epoll_);
  }

  Result<> publish(const Content& content) override {
    for (auto& reader : readers_) reader.offer(content);
    if (!path_.is_held()) {
      listener_ = {};
      listening_ = false;
      auto listener = path_.clear().and_then([this] { return path_.listen(); });
      if (!listener) return fail(listener.error());
      listener_ = std::move(*listener);
    }
    if (!listening_) listening_ = watch(listener_, EPOLLIN);
    return {};
  }

  int events() const override { return epoll_.get(); }

  void attend(const Content& content) override {
    std::array<epoll_event, 64> events{};
    const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), 0);
    bool new_connection = false;
    for (const auto& event : std::span{events}.first(std::max(count, 0))) {
      const int fd = event.data.fd;
      const auto reader = std::ranges::find(readers_, fd, &Connection::fd);
      if (reader == readers_.end()) {
        new_connection = true;
      } else if ((event.events & (EPOLLHUP | EPOLLERR)) != 0) {
        readers_.erase(reader);
      } else {
        reader->catch_up(content);
      }
    }
    if (new_connection) accept_one(content);
    reserve_fds();
  }

  bool has_newcomers() const override { return std::ranges::any_of(readers_, &Connection::is_new); }

  void greet_newcomers(const Content& content) override {
    for (auto& reader : readers_) {
      if (reader.is_new()) reader.offer(content);
    }
  }

 private:
  bool watch(const UniqueFd& socket, std::uint32_t wanted) const {
    epoll_event event{.events = wanted, .data = {.fd = socket.get()}};
    return ::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, socket.get(), &event) == 0;
  }

  // One at a time, so that a crowd holds up neither the samples nor another socket.
  void accept_one(const Content& content) {
    if (!reserved_fds_.empty()) reserved_fds_.pop_back();
    UniqueFd socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
    if (!socket) {
      // Stop listening until the next sample, or a shortage of descriptors would make this spin.
      ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, listener_.get(), nullptr);
      listening_ = false;
    } else if (!make_room()) {
      turn_away(socket, content);
    } else if (watch(socket, EPOLLOUT | EPOLLET)) {  // an edge comes whenever the reader has read
      auto& reader = readers_.emplace_back(std::move(socket));
      if (!content.vf) reader.offer(content);
    }
  }

  // The reader that has stalled longest is dropped for a new one.
  bool make_room() {
    if (readers_.size() < max_readers_) return true;
    const auto slowest = std::ranges::max_element(readers_, {}, &Connection::samples_behind);
    if (slowest->samples_behind() == 0) return false;
    readers_.erase(slowest);
    return true;
  }

  PublishPath path_;
  std::size_t max_readers_;
  UniqueFd epoll_;
  UniqueFd listener_;
  bool listening_ = false;
  std::vector<Connection> readers_;
  std::vector<UniqueFd> reserved_fds_;
};

}  // namespace

void Connection::offer(const Content& content) {
  if (std::exchange(offered_, true)) {
    ++samples_behind_;
    catch_up(content);
    return;
  }
  // A port may still hold the cut line of an earlier connection, which this ends.
  ::send(fd(), "\n", 1, MSG_NOSIGNAL);
  line_ = content.line_for(stream_);
  flush();
}

void Connection::catch_up(const Content& content) {
  if (!flush() || samples_behind_ == 0 || has_unread_bytes()) return;
  samples_behind_ = 0;
  line_ = content.line_for(stream_);
  flush();
}

// A reader that has gone shows as a hang-up, so every failure is only a reason to try later.
bool Connection::flush() {
  while (line_ && sent_ < line_->size()) {
    const auto sent = ::send(fd(), line_->data() + sent_, line_->size() - sent_, MSG_NOSIGNAL);
    if (sent < 0) return false;
    sent_ += sent;
  }
  line_.reset();
  sent_ = 0;
  return true;
}

// SIOCOUTQ counts the memory of unread buffers. It still gives 1 while the kernel wakes us for
// having freed the last.
bool Connection::has_unread_bytes() const {
  int queued = 0;
  return ::ioctl(fd(), SIOCOUTQ, &queued) == 0 && queued > 1;
}

std::unique_ptr<Sink> make_file_sink(const std::filesystem::path& path) {
  return std::make_unique<FileSink>(path);
}

Result<std::unique_ptr<Sink>> make_socket_sink(const std::filesystem::path& path,
                                               std::size_t max_readers) {
  auto sink = std::make_unique<SocketSink>(path, max_readers);
  if (!sink->reserve_fds()) return fail(error_from_errno(errno, "cannot serve a socket"));
  return sink;
}

}  // namespace zes::top
