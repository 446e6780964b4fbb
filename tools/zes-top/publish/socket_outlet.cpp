#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <span>
#include <utility>
#include <vector>

#include "zes-top/publish/connection.hpp"
#include "zes-top/publish/outlet.hpp"
#include "zes-top/publish/place.hpp"

namespace zes::top {
namespace {

void turn_away(const UniqueFd& socket, const Content& content) {
  const auto line =
      '\n' + encode({.stream = new_stream_id(),
                     .time = std::chrono::system_clock::now(),
                     .interval = content.interval,
                     .absence = Error{Cause::unavailable, "the socket has too many readers",
                                      "publish a file, which has no limit"}});
  ::send(socket.get(), line.data(), line.size(), MSG_NOSIGNAL);
}

class SocketOutlet final : public Outlet {
 public:
  SocketOutlet(const std::filesystem::path& path, std::size_t seats)
      : place_{path}, seats_{seats}, epoll_{::epoll_create1(EPOLL_CLOEXEC)} {}

  // Sets errno if it fails.
  bool reserve_free_seats() {
    free_seats_.resize(std::min(free_seats_.size(), seats_ - readers_.size()));
    while (epoll_ && readers_.size() + free_seats_.size() < seats_) {
      UniqueFd seat{::fcntl(epoll_.get(), F_DUPFD_CLOEXEC, 0)};
      if (!seat) return false;
      free_seats_.push_back(std::move(seat));
    }
    return static_cast<bool>(epoll_);
  }

  Result<> publish(const Content& content) override {
    for (auto& reader : readers_) reader.offer(content);
    if (!place_.is_held()) {
      listener_ = {};
      listening_ = false;
      auto listener = place_.clear().and_then([this] { return place_.listen(); });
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
    bool knocked = false;
    for (const auto& event : std::span{events}.first(std::max(count, 0))) {
      const int fd = event.data.fd;
      const auto reader = std::ranges::find(readers_, fd, &Connection::fd);
      if (reader == readers_.end()) {
        knocked = true;
      } else if ((event.events & (EPOLLHUP | EPOLLERR)) != 0) {
        readers_.erase(reader);
      } else {
        reader->catch_up(content);
      }
    }
    if (knocked) admit(content);
    reserve_free_seats();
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
  void admit(const Content& content) {
    if (!free_seats_.empty()) free_seats_.pop_back();
    UniqueFd socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
    if (!socket) {
      // Until the next sample, or a shortage of descriptors would make this spin.
      ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, listener_.get(), nullptr);
      listening_ = false;
    } else if (!make_room()) {
      turn_away(socket, content);
    } else if (watch(socket, EPOLLOUT | EPOLLET)) {  // an edge comes whenever the reader has read
      auto& reader = readers_.emplace_back(std::move(socket));
      if (!content.vf) reader.offer(content);
    }
  }

  // The reader that has stalled longest gives up its seat.
  bool make_room() {
    if (readers_.size() < seats_) return true;
    const auto slowest = std::ranges::max_element(readers_, {}, &Connection::samples_behind);
    if (slowest->samples_behind() == 0) return false;
    readers_.erase(slowest);
    return true;
  }

  Place place_;
  std::size_t seats_;
  UniqueFd epoll_;
  UniqueFd listener_;
  bool listening_ = false;
  std::vector<Connection> readers_;
  std::vector<UniqueFd> free_seats_;
};

}  // namespace

Result<std::unique_ptr<Outlet>> make_socket_outlet(const std::filesystem::path& path,
                                                   std::size_t seats) {
  auto outlet = std::make_unique<SocketOutlet>(path, seats);
  if (!outlet->reserve_free_seats()) return fail(error_from_errno(errno, "cannot serve a socket"));
  return outlet;
}

}  // namespace zes::top
