#pragma once

#include <memory>
#include <string>
#include <vector>

#include "zes-top/os/beat.hpp"
#include "zes-top/os/console.hpp"
#include "zes-top/publish/publication.hpp"
#include "zes-top/publish/sink.hpp"

namespace zes::top {

// All of --publish, on the sampling thread. Its files and sockets go when it does.
class Publisher {
 public:
  // Touches no path yet. Call it before counters are opened, which must leave its descriptors.
  static Result<Publisher> open(const std::vector<Publication>& publications);

  // The first sample. It fails if any publication does.
  Result<> start(const std::shared_ptr<const Snapshot>& host);

  // Each later one. A publication that fails is reported once, and tried again every time.
  // It gives the host's line, if it had to encode that.
  Line publish(const std::shared_ptr<const Snapshot>& host);

  // Serves readers until `due`, a request to stop, or until newcomers want an `early` sample to
  // `greet` them with. They get at most ten a second.
  Wake serve_until(Time due);
  void greet(const Snapshot& host);

 private:
  struct Channel {
    Publication publication;
    std::unique_ptr<Sink> sink;
    Content content;
    Result<> status;
    RepeatedWarning warning{""};
  };

  Line send(const std::shared_ptr<const Snapshot>& host);
  bool attend(Time deadline);

  std::vector<Channel> channels_;
  Time next_greeting_;
};

}  // namespace zes::top
