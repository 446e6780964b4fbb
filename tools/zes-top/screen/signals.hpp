#pragma once

#include <chrono>
#include <csignal>
#include <optional>
#include <string_view>
#include <vector>

namespace zes::top::screen {

// What signals and the terminal have asked for since the last look.
struct Requests {
  bool stop = false;     // SIGINT, SIGTERM, SIGHUP, or the terminal is gone
  bool suspend = false;  // SIGTSTP
  bool refit = false;    // SIGWINCH, SIGCONT
  bool input = false;    // there is some to read
};

// While it lives, no signal that can be caught ends the process without restoring the terminal.
// There is at most one.
class SignalGuard {
 public:
  // Notes the terminal's present modes. `farewell` takes it out of full-screen mode.
  explicit SignalGuard(std::string_view farewell);
  SignalGuard(const SignalGuard&) = delete;
  SignalGuard& operator=(const SignalGuard&) = delete;
  ~SignalGuard();

 private:
  std::vector<char> stack_;  // for the handler, when the usual one has overflowed
  stack_t usual_stack_{};
  std::vector<int> caught_;
};

// Waits for input, a signal or the deadline.
Requests wait_for_event(std::optional<std::chrono::steady_clock::time_point> deadline);

// Stops the process as SIGTSTP would have, and returns when it goes on.
void suspend_process();

}  // namespace zes::top::screen
