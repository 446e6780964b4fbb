#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "snapshot/codec.hpp"
#include "support/unique_fd.hpp"
#include "zes-top/publish/tenant.hpp"

namespace zes::top {

using Line = std::shared_ptr<const std::string>;

// The latest sample, as one --publish target gets it.
struct Content {
  std::optional<VfWatch> vf;
  std::shared_ptr<const Snapshot> host;
  Line host_line;  // if the target gets it whole; all readers share it

  Line line_for(VfStream& reader) const {
    return vf ? std::make_shared<std::string>(encode(reader.next(*vf))) : host_line;
  }
};

// One reader of a socket. What it sends is never read. That direction is not shut down either:
// QEMU would get EPIPE when its guest writes to the port, and disconnect.
class Connection {
 public:
  explicit Connection(UniqueFd socket, std::optional<Tenant> tenant = {})
      : socket_{std::move(socket)}, tenant_{std::move(tenant)} {}

  int fd() const { return socket_.get(); }

  const std::optional<Tenant>& tenant() const { return tenant_; }

  // Whether it has not been offered a sample yet.
  bool is_new() const { return !offered_; }

  // The samples that have come since it last took a line.
  std::uint64_t samples_behind() const { return samples_behind_; }

  void offer(const Content& content);

  // Finishes a line that was begun. If the reader is behind and has read everything, it then gets
  // the latest line, so that at most one is ever queued.
  void catch_up(const Content& content);

 private:
  void send_latest(const Content& content);
  bool flush();
  bool has_unread_bytes() const;

  UniqueFd socket_;
  std::optional<Tenant> tenant_;  // on an owner: socket
  VfStream stream_;
  Line line_;  // being sent
  std::size_t sent_ = 0;
  std::uint64_t samples_behind_ = 0;
  bool offered_ = false;
};

}  // namespace zes::top
