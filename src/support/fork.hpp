#pragma once

#include <sys/single_threaded.h>
#include <sys/types.h>

#include <array>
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
  CallUnderWay() { add(1); }
  CallUnderWay(const CallUnderWay&) = delete;
  CallUnderWay& operator=(const CallUnderWay&) = delete;
  ~CallUnderWay() { add(-1); }

  // Whether this process, or one that it descends from, was forked while a call was under way.
  static bool was_cut() { return was_cut_; }

  // For a new child, which has one thread.
  static void note_fork();

 private:
  // A cache line each, so that threads on different cards do not slow each other.
  struct alignas(64) Count {
    std::atomic<int> calls;
  };

  // The object is on the stack, so its address tells threads apart.
  void add(int step) const {
    auto& calls = counts_[(reinterpret_cast<std::uintptr_t>(this) >> 20U) % counts_.size()].calls;
    if (__libc_single_threaded != 0) {
      calls.store(calls.load(std::memory_order_relaxed) + step, std::memory_order_relaxed);
    } else {
      calls += step;
    }
  }

  static inline std::array<Count, 31> counts_{};
  static inline bool was_cut_ = false;
};

inline bool forked_in_call() { return CallUnderWay::was_cut(); }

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
