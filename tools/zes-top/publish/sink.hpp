#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "snapshot/codec.hpp"
#include "support/unique_fd.hpp"
#include "zes-top/publish/vf_stream.hpp"

namespace zes::top {

using Line = std::shared_ptr<const std::string>;

// The latest sample, as one --publish target gets it.
struct Content {
  std::optional<VfWatch> vf;
  Line host_line;  // if there is no `vf`; all readers share it
  std::chrono::milliseconds interval{};

  Line line_for(VfStream& reader) const {
    return vf ? std::make_shared<std::string>(encode(reader.next(*vf))) : host_line;
  }
};

// The file or socket of one --publish target. None of its calls waits for a reader.
class Sink {
 public:
  virtual ~Sink() = default;

  // Passes on a new sample, and creates the file or socket if it is not there. Call it inside
  // `with_user_rights`.
  virtual Result<> publish(const Content& content) = 0;

  // A descriptor that is readable when `attend` has work; negative if it never has.
  virtual int events() const { return -1; }
  virtual void attend(const Content& /*content*/) {}

  // A VF's new reader must not see what happened before it came, so it needs a newer sample.
  virtual bool has_newcomers() const { return false; }
  virtual void greet_newcomers(const Content& /*content*/) {}
};

std::unique_ptr<Sink> make_file_sink(const std::filesystem::path& path);

// It reserves `max_readers` descriptors at once, so readers cannot use up those of the counters.
Result<std::unique_ptr<Sink>> make_socket_sink(const std::filesystem::path& path,
                                               std::size_t max_readers);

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
