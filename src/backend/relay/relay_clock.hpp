#pragma once

#include <chrono>
#include <ctime>
#include <thread>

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

}  // namespace zes::relay
