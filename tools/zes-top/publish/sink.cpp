#include "zes-top/publish/sink.hpp"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>
#include <utility>
#include <vector>

#include "zes-top/os/descriptors.hpp"
#include "zes-top/os/systemd.hpp"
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

Error too_many_readers() {
  return {Cause::unavailable, "the socket has too many readers",
          "publish a file, which has no limit"};
}

void turn_away(const UniqueFd& socket, const Content& content,
               const Error& why = too_many_readers()) {
  const auto line = '\n' + encode({.stream = new_stream_id(),
                                   .time = std::chrono::system_clock::now(),
                                   .interval = content.host->interval,
                                   .absence = why});
  ::send(socket.get(), line.data(), line.size(), MSG_NOSIGNAL);
}

class SocketSink final : public Sink {
 public:
  SocketSink(const Publication& publication, std::size_t max_readers)
      : path_{publication.path},
        by_owner_{publication.medium == Medium::owner_socket},
        max_readers_{max_readers},
        epoll_{::epoll_create1(EPOLL_CLOEXEC)},
        listener_{take_systemd_socket(publication.path)} {}

  // So that readers cannot use up the counters' descriptors. Tenants are too many for that, and
  // are only capped. Sets errno if it fails.
  bool reserve_fds() {
    reserved_fds_.resize(std::min(reserved_fds_.size(), max_readers_ - readers_.size()));
    while (epoll_ && !by_owner_ && readers_.size() + reserved_fds_.size() < max_readers_) {
      UniqueFd spare{::fcntl(epoll_.get(), F_DUPFD_CLOEXEC, 0)};
      if (!spare) return false;
      reserved_fds_.push_back(std::move(spare));
    }
    return static_cast<bool>(epoll_);
  }

  Result<> publish(const Content& content) override {
    for (auto& reader : readers_) reader.offer(content);
    if (!is_systemds_ && !path_.is_held()) {
      listener_ = {};
      listening_ = false;
      auto listener = path_.clear().and_then([this] { return path_.listen(); });
      if (!listener) return fail(listener.error());
      listener_ = std::move(*listener);
    }
    if (!listening_) listening_ = watch(listener_, EPOLLIN, listener_);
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
      new_connection |= fd == listener_.get();
      if (reader == readers_.end()) continue;
      if ((event.events & (EPOLLHUP | EPOLLERR | peer_ended)) != 0) {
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
  // Of a reader's descriptors, only the pidfd is watched for this.
  static constexpr std::uint32_t peer_ended = EPOLLIN;
  // An edge comes whenever the reader has read.
  static constexpr std::uint32_t reader_has_read = EPOLLOUT | EPOLLET;

  bool watch(const UniqueFd& fd, std::uint32_t wanted, const UniqueFd& known_as) const {
    epoll_event event{.events = wanted, .data = {.fd = known_as.get()}};
    return ::epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, fd.get(), &event) == 0;
  }

  // One at a time, so that a crowd holds up neither the samples nor another socket.
  void accept_one(const Content& content) {
    if (!reserved_fds_.empty()) reserved_fds_.pop_back();
    UniqueFd socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
    if (!socket) {
      // Stop listening until the next sample, or a shortage of descriptors would make this spin.
      ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, listener_.get(), nullptr);
      listening_ = false;
    } else if (by_owner_) {
      seat_tenant(std::move(socket), content);
    } else if (!make_room()) {
      turn_away(socket, content);
    } else if (watch(socket, reader_has_read, socket)) {
      auto& reader = readers_.emplace_back(std::move(socket));
      if (!content.vf) reader.offer(content);
    }
  }

  // The connection ends with the process that made it, whoever else has the descriptor by then.
  void seat_tenant(UniqueFd socket, const Content& content) {
    auto peer = Peer::of(socket);
    if (!peer) return turn_away(socket, content, peer.error());
    if (!watch(peer->pidfd(), peer_ended, socket) || !watch(socket, reader_has_read, socket))
      return;
    Tenant tenant{std::move(*peer)};
    if (readers_.size() == max_readers_) {
      std::vector<std::vector<std::string>> groups;
      groups.reserve(max_readers_ + 1);
      for (const auto& reader : readers_) groups.push_back(reader.tenant()->groups());
      tenant.update(*content.host);
      groups.push_back(tenant.groups());
      const auto evicted = most_crowded(groups);
      if (evicted == readers_.size()) return turn_away(socket, content);
      readers_.erase(readers_.begin() + static_cast<std::ptrdiff_t>(evicted));
    }
    readers_.emplace_back(std::move(socket), std::move(tenant)).offer(content);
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
  bool by_owner_;
  std::size_t max_readers_;
  UniqueFd epoll_;
  UniqueFd listener_;
  bool is_systemds_ = static_cast<bool>(listener_);  // then its path is not ours to touch
  bool listening_ = false;
  std::vector<Connection> readers_;
  std::vector<UniqueFd> reserved_fds_;
};

}  // namespace

Result<std::unique_ptr<Sink>> make_sink(const Publication& publication, std::size_t sockets) {
  if (publication.medium == Medium::file) return std::make_unique<FileSink>(publication.path);
  const bool by_owner = publication.medium == Medium::owner_socket;
  // Equal parts, so that no socket can crowd out another.
  const auto seats = by_owner ? part_of_descriptors(32 * sockets, 8, 1024)
                              : part_of_descriptors(64 * sockets, 2, 64);
  auto sink = std::make_unique<SocketSink>(publication, seats);
  if (!sink->reserve_fds()) return fail(error_from_errno(errno, "cannot serve a socket"));
  return sink;
}

}  // namespace zes::top
