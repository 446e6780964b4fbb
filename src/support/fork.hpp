#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <utility>

#include "support/unique_fd.hpp"

// What a fork means for a library that shares a process with other people's threads. A fork itself
// never waits, and changes nothing in the parent.
namespace zes {

// Spans each call into the library. Between calls no lock is held and nothing is half updated, so a
// child that was forked then may go on. Any other child must touch nothing.
class CallUnderWay {
 public:
  CallUnderWay();
  CallUnderWay(const CallUnderWay&) = delete;
  CallUnderWay& operator=(const CallUnderWay&) = delete;
  ~CallUnderWay() { --calls_; }

 private:
  std::atomic<int>& calls_;
};

// Whether this process, or one that it descends from, was forked while a call was under way.
bool forked_in_call();

inline constexpr const char* forked_in_call_reason =
    "this process was forked while a call into the driver was under way";
inline constexpr const char* forked_in_call_remedy =
    "fork while no thread is in a call, or exec in the child";

// A descriptor that only the process that opened it has. A forked child sees none, and never
// closes that number: it may have put it to another use.
class OwnFd {
 public:
  OwnFd() = default;
  explicit OwnFd(UniqueFd fd);
  OwnFd(OwnFd&& other) noexcept = default;
  OwnFd& operator=(OwnFd other) noexcept {
    std::swap(fd_, other.fd_);
    std::swap(generation_, other.generation_);
    return *this;
  }
  ~OwnFd() {
    if (!*this) fd_.release();
  }

  int get() const;
  explicit operator bool() const { return get() >= 0; }

 private:
  UniqueFd fd_;
  std::uint64_t generation_ = 0;
};

// The right to read a socket, port or pipe, whose bytes go to one reader only. It stays with the
// parent at a fork, and passes to one child when the parent exits or closes the descriptor.
class ReadingRight {
 public:
  // For a descriptor that this process has just opened.
  void claim(int fd);

  bool is_held() const;

  // Whether a child has closed the inherited `fd`, as daemons do. The number may be in use again.
  bool was_closed(int fd) const;

  // False while another process has it.
  bool take_over(int fd);

 private:
  std::uint64_t generation_ = 0;  // of the process that has it
  std::pair<dev_t, ino_t> node_;
};

}  // namespace zes
