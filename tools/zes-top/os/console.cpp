#include "zes-top/os/console.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <string>

#include "support/text.hpp"

namespace zes::top {
namespace {

// How long a stalled reader or driver may hold up the end.
constexpr unsigned stop_grace_s = 2;

volatile std::sig_atomic_t stop_requested = 0;

void request_stop(int /*signal*/) {
  if (stop_requested == 0) ::alarm(stop_grace_s);
  stop_requested = 1;
}

void give_up(int /*signal*/) { ::_exit(exit_no_data); }

// Waits for a signal, the time-out or the loss of stdout's reader, whichever is first.
void pause_for(std::chrono::nanoseconds time, Reader reader) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const timespec timeout{.tv_sec = seconds.count(), .tv_nsec = (time - seconds).count()};

  // Blocked until ppoll, so that none slips in between the test and the wait.
  sigset_t all;
  sigset_t usual;
  ::sigfillset(&all);
  ::sigprocmask(SIG_BLOCK, &all, &usual);
  pollfd out{.fd = reader == Reader::of_stdout ? STDOUT_FILENO : -1};
  if (stop_requested == 0 && ::ppoll(&out, 1, &timeout, &usual) > 0) stop_requested = 1;
  ::sigprocmask(SIG_SETMASK, &usual, nullptr);
}

std::string indented(std::string_view lines) {
  std::string text;
  for (std::size_t start = 0; start < lines.size();) {
    const auto end = std::min(lines.find('\n', start), lines.size());
    text += "  " + printable(lines.substr(start, end - start)) + '\n';
    start = end + 1;
  }
  return text;
}

}  // namespace

int report(const Error& error) {
  if (!error.reason.empty()) {
    const auto text = "zes-top:" + indented(error.reason).substr(1) + indented(error.remedy);
    std::fputs(text.c_str(), stderr);
  }
  return error.cause == Cause::invalid ? exit_usage : exit_no_data;
}

Result<> check_stdout_is_open() {
  if (::fcntl(STDOUT_FILENO, F_GETFD) >= 0) return {};
  return fail(error_from_errno(errno, "cannot write the output"));
}

Result<> write_out(std::string_view text) {
  while (!text.empty()) {
    const auto written = ::write(STDOUT_FILENO, text.data(), text.size());
    if (written >= 0) {
      text.remove_prefix(written);
    } else if (errno == EPIPE) {
      stop_requested = 1;
      break;
    } else if (errno == EAGAIN) {
      pollfd out{.fd = STDOUT_FILENO, .events = POLLOUT};
      ::poll(&out, 1, -1);
    } else if (errno != EINTR) {
      return fail(error_from_errno(errno, "cannot write the output"));
    }
  }
  return {};
}

std::size_t output_width() {
  winsize size{};
  return ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

void catch_stop_signals() {
  std::signal(SIGALRM, give_up);
  std::signal(SIGINT, request_stop);
  std::signal(SIGTERM, request_stop);
  std::signal(SIGPIPE, SIG_IGN);
}

bool sleep_until(std::chrono::steady_clock::time_point deadline, Reader reader) {
  while (stop_requested == 0) {
    const auto left = deadline - std::chrono::steady_clock::now();
    if (left.count() <= 0) return true;
    pause_for(left, reader);
  }
  return false;
}

}  // namespace zes::top
