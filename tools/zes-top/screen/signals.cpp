#include "zes-top/screen/signals.hpp"

#include <poll.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "zes-top/os/signals.hpp"

namespace zes::top::screen {
namespace {

// How long a stalled terminal may hold up the end.
constexpr int terminal_grace_ms = 200;
constexpr std::size_t handler_stack_bytes = 65536;

std::atomic<bool> suspend_asked;
std::atomic<bool> refit_asked;

termios usual_modes;
std::array<char, 256> farewell_bytes;
std::size_t farewell_size;
std::array<struct sigaction, NSIG> usual_actions;

void ask_suspend(int /*signal*/) {
  suspend_asked = true;
  interrupt_wait();
}

void ask_refit(int /*signal*/) {
  refit_asked = true;
  interrupt_wait();
}

// endwin() is not safe in a handler. The signal then takes its usual course.
void restore_and_die(int signal) {
  // From the background, the terminal is someone else's.
  const pid_t foreground = ::tcgetpgrp(STDOUT_FILENO);
  if (foreground < 0 || foreground == ::getpgrp()) {
    ::tcsetattr(STDOUT_FILENO, TCSANOW, &usual_modes);
    pollfd out{.fd = STDOUT_FILENO, .events = POLLOUT};
    if (::poll(&out, 1, terminal_grace_ms) > 0) {
      [[maybe_unused]] const auto sent = ::write(out.fd, farewell_bytes.data(), farewell_size);
    }
  }
  ::sigaction(signal, &usual_actions[signal], nullptr);
  ::raise(signal);
}

using Handler = void (*)(int);

Handler handler_for(int signal) {
  switch (signal) {
    case SIGINT:
    case SIGTERM:
    case SIGHUP: return request_stop;
    case SIGTSTP: return ask_suspend;
    case SIGWINCH:
    case SIGCONT: return ask_refit;
    case SIGCHLD:
    case SIGURG:
    case SIGTTIN:
    case SIGTTOU: return nullptr;
    default: return restore_and_die;
  }
}

}  // namespace

SignalGuard::SignalGuard(std::string_view farewell) : stack_(handler_stack_bytes) {
  ::tcgetattr(STDOUT_FILENO, &usual_modes);
  farewell_size = farewell.copy(farewell_bytes.data(), farewell_bytes.size());
  const stack_t stack{.ss_sp = stack_.data(), .ss_size = stack_.size()};
  ::sigaltstack(&stack, &usual_stack_);

  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action {};
    action.sa_handler = handler_for(signal);
    action.sa_flags = SA_ONSTACK | SA_RESTART;
    auto& usual = usual_actions[signal];
    if (action.sa_handler == nullptr || ::sigaction(signal, nullptr, &usual) != 0) continue;
    if (usual.sa_handler == SIG_IGN && action.sa_handler != ask_refit) continue;
    if (::sigaction(signal, &action, nullptr) == 0) caught_.push_back(signal);
  }
}

SignalGuard::~SignalGuard() {
  for (const int signal : caught_) ::sigaction(signal, &usual_actions[signal], nullptr);
  ::sigaltstack(&usual_stack_, nullptr);
}

Requests wait_for_event(std::optional<Time> deadline) {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  return {.stop = !wait_for({&input, 1}, deadline) || (input.revents & ~POLLIN) != 0,
          .suspend = suspend_asked.exchange(false),
          .refit = refit_asked.exchange(false),
          .input = input.revents != 0};
}

void suspend_process() {
  struct sigaction plain {};
  struct sigaction ours {};
  plain.sa_handler = SIG_DFL;
  ::sigaction(SIGTSTP, &plain, &ours);
  ::raise(SIGTSTP);
  ::sigaction(SIGTSTP, &ours, nullptr);
}

}  // namespace zes::top::screen
