#include "bench/watched.hpp"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <ctime>

#include <fmt/core.h>

#include "bench/crowd.hpp"

namespace zes::bench {
namespace {

// As forkpty.
pid_t fork_with_pipe(int* output) {
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "pipe");
  const pid_t pid = ::fork();
  if (pid == 0) ::dup2(ends[1], STDOUT_FILENO);
  ::close(ends[1]);
  *output = ends[0];
  return pid;
}

// The stand-in's counters cost more from another CPU, which those of a card do not.
void stay_on_this_cpu() {
  cpu_set_t cpus{};
  CPU_SET(::sched_getcpu(), &cpus);
  ::sched_setaffinity(0, sizeof cpus, &cpus);
}

[[noreturn]] void become(std::vector<std::string> argv, const test::Environment& environment) {
  stay_on_this_cpu();
  for (const auto& [name, value] : environment) {
    value ? ::setenv(name.c_str(), value->c_str(), 1) : ::unsetenv(name.c_str());
  }
  std::vector<char*> words(argv.size() + 1);
  for (std::size_t i = 0; i < argv.size(); ++i) words[i] = argv[i].data();
  ::execvp(words[0], words.data());
  std::perror(words[0]);
  ::_exit(1);
}

}  // namespace

Watched::Watched(const std::vector<std::string>& argv, const test::Environment& environment,
                 bool on_terminal) {
  const winsize size{.ws_row = 60, .ws_col = 200};
  int output = -1;
  pid_ = checked(
      on_terminal ? ::forkpty(&output, nullptr, nullptr, &size) : fork_with_pipe(&output), "fork");
  if (pid_ == 0) become(argv, environment);
  output_ = UniqueFd{output};
}

Watched::~Watched() {
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

std::string Watched::read_until(std::chrono::steady_clock::time_point deadline) const {
  using namespace std::chrono;
  std::string text;
  std::array<char, 65536> buffer;
  for (auto now = steady_clock::now(); now < deadline; now = steady_clock::now()) {
    pollfd wanted{.fd = output_.get(), .events = POLLIN};
    const auto wait_ms = static_cast<int>(ceil<milliseconds>(deadline - now).count());
    if (::poll(&wanted, 1, wait_ms) <= 0) continue;
    const auto bytes = ::read(output_.get(), buffer.data(), buffer.size());
    if (bytes <= 0) throw std::runtime_error{"the monitor ended early: " + text};
    text.append(buffer.data(), static_cast<std::size_t>(bytes));
  }
  return text;
}

double Watched::cpu_ms() const {
  clockid_t clock{};
  timespec used{};
  checked(-::clock_getcpuclockid(pid_, &clock), "the monitor's CPU clock");
  checked(::clock_gettime(clock, &used), "the monitor's CPU time");
  return static_cast<double>(used.tv_sec) * 1e3 + static_cast<double>(used.tv_nsec) / 1e6;
}

double Watched::peak_mib() const {
  constexpr std::string_view key = "VmHWM:";
  const auto status = test::read_file(fmt::format("/proc/{}/status", pid_));
  return std::stod(status.substr(status.find(key) + key.size())) / 1024;
}

}  // namespace zes::bench
