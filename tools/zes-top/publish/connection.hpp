#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "support/unique_fd.hpp"
#include "zes-top/publish/outlet.hpp"

namespace zes::top {

// One reader of a socket. What it sends is never read. That direction is not shut down either:
// QEMU would get EPIPE when its guest writes to the port, and disconnect.
class Connection {
 public:
  explicit Connection(UniqueFd socket) : socket_{std::move(socket)} {}

  int fd() const { return socket_.get(); }

  // Whether it has not been offered a sample yet.
  bool is_new() const { return !offered_; }

  // The samples that have come since it last took a line.
  std::uint64_t samples_behind() const { return samples_behind_; }

  void offer(const Content& content);

  // Finishes a line that was begun. If the reader is behind and has read everything, it then gets
  // the latest line, so that at most one is ever queued.
  void catch_up(const Content& content);

 private:
  bool flush();
  bool has_unread_bytes() const;

  UniqueFd socket_;
  VfStream stream_;
  Line line_;  // being sent
  std::size_t sent_ = 0;
  std::uint64_t samples_behind_ = 0;
  bool offered_ = false;
};

}  // namespace zes::top
