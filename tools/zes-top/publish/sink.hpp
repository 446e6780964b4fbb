#pragma once

#include <cstddef>
#include <memory>

#include "zes-top/publish/connection.hpp"
#include "zes-top/publish/publication.hpp"

namespace zes::top {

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

// `sockets` is the number of targets that share the descriptors for readers.
Result<std::unique_ptr<Sink>> make_sink(const Publication& publication, std::size_t sockets);

}  // namespace zes::top
