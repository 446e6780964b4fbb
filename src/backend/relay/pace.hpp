#pragma once

#include <optional>
#include <string>

#include "backend/relay/relay_clock.hpp"
#include "snapshot/snapshot.hpp"

namespace zes::relay {

// The line's interval, within what is safe to compute with.
Span interval_of(const Snapshot& line);

// Dates lines on the reader's clock without trusting the writer's time of day.
//
// A backlog comes in a burst, and live lines come one by one. So a line is live if it follows
// another of its stream after a silence that the reader saw, and is not late. From then on
// `elapsed` dates every line of that stream, however long it was queued.
class Pace {
 public:
  // Tells of a look at the source, and whether any bytes had come.
  void looked(Uptime now, bool heard);

  // When the newest line of the last look was made, at the earliest, if that is known.
  std::optional<Uptime> date(const Snapshot& line);

 private:
  struct Line {
    std::string stream;
    Span elapsed;
    Uptime arrived;
    std::optional<Uptime> made;
  };

  std::optional<Line> last_;
  Uptime now_{};
  Uptime heard_at_{};
  Span silence_{};  // the longest since the last line, which may come in pieces
  Uptime silence_end_{};
};

}  // namespace zes::relay
