#include "zes-top/os/signals.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "zes-top/os/console.hpp"

namespace zes::top {
namespace {

constexpr unsigned stop_grace_s = 2;

std::atomic<bool> stop_requested;
std::atomic<bool> wait_interrupted;

void give_up(int /*signal*/) { ::_exit(exit_no_data); }

}  // namespace

void catch_stop_signals() {
  std::signal(SIGALRM, give_up);
  std::signal(SIGINT, request_stop);
  std::signal(SIGTERM, request_stop);
  if (std::signal(SIGHUP, request_stop) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // under nohup
  std::signal(SIGPIPE, SIG_IGN);
}

void request_stop(int signal) {
  if (!stop_requested.exchange(true) && signal != 0) ::alarm(stop_grace_s);
}

bool is_stop_requested() { return stop_requested; }

void interrupt_wait() { wait_interrupted = true; }

bool wait_for(std::span<pollfd> events, std::optional<Time> deadline) {
  const auto now = Clock::now();
  const std::chrono::nanoseconds left = std::max(deadline.value_or(now), now) - now;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(left);
  const timespec timeout{.tv_sec = seconds.count(), .tv_nsec = (left - seconds).count()};

  // Blocked until ppoll, so that none slips in between the test and the wait.
  sigset_t all;
  sigset_t usual;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &usual);
  if (!stop_requested && !wait_interrupted) {
    ::ppoll(events.data(), events.size(), deadline ? &timeout : nullptr, &usual);
  }
  wait_interrupted = false;
  ::pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  return !stop_requested;
}

bool sleep_until(Time deadline, OnClosedStdout on_closed) {
  pollfd out{.fd = on_closed == OnClosedStdout::stop ? STDOUT_FILENO : -1};
  while (Clock::now() < deadline && wait_for({&out, 1}, deadline)) {
    if (out.revents != 0) request_stop();
  }
  return !stop_requested;
}

}  // namespace zes::top
