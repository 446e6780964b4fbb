// The Sysman program behind kernel/polling_client.hpp: sysman_poller SOCKET_FD [--deny-perf]

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <system_error>

#include "kernel/poller/session.hpp"

namespace {

// As a container runtime's default profile does.
void deny_perf_to_this_process() {
  std::array<sock_filter, 4> steps{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  }};
  const sock_fprog filter{steps.size(), steps.data()};
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
    throw std::system_error{errno, std::generic_category(), "seccomp"};
  }
}

// A packet of JSON each way, until the test hangs up.
void serve(int socket) {
  zes::poller::Session session;
  std::array<char, 256> request{};
  for (ssize_t size = 0; (size = ::read(socket, request.data(), request.size())) > 0;) {
    const auto reply =
        session.answer(nlohmann::json::parse(request.begin(), request.begin() + size)).dump();
    if (::write(socket, reply.data(), reply.size()) < 0) return;
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> arguments{argv, argv + argc};
    if (arguments.back() == "--deny-perf") deny_perf_to_this_process();
    serve(std::stoi(arguments.at(1)));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
