#pragma once

#include <chrono>
#include <ctime>
#include <memory>
#include <string>
#include <thread>

#include "backend/stream/feed.hpp"

namespace zes::relay {

using Span = std::chrono::microseconds;
using Uptime = std::chrono::microseconds;  // since this machine started

// The reader's clocks. Tests override them.
class RelayClock {
 public:
  virtual ~RelayClock() = default;

  // It goes on while the machine is suspended, since lines grow old then too.
  virtual Uptime now() const {
    timespec time{};
    ::clock_gettime(CLOCK_BOOTTIME, &time);
    return std::chrono::seconds{time.tv_sec} + Uptime{time.tv_nsec / 1000};
  }

  virtual std::chrono::system_clock::time_point wall() const {
    return std::chrono::system_clock::now();
  }

  virtual void sleep(Span span) { std::this_thread::sleep_for(span); }
};

// The newest line of the file, socket or port at `path`, for as long as it is fresh.
//
// A call waits in one case: it is the first, or the first after a pause, and a socket or port has
// only old lines. It then waits for a new one, no longer than a line stays fresh and 5 s at most.
std::unique_ptr<stream::Feed> make_feed(
    std::string path, std::shared_ptr<RelayClock> clock = std::make_shared<RelayClock>());

}  // namespace zes::relay
