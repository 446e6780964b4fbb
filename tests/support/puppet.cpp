#include "support/puppet.hpp"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstring>
#include <stdexcept>

namespace zes::test {
namespace {

struct DescriptorMessage {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

}  // namespace

Puppet::Puppet(const std::vector<Step>& steps) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::runtime_error{"no socket"};
  line_ = UniqueFd{ends[0]};
  const UniqueFd theirs{ends[1]};
  pid_ = ::fork();
  if (pid_ < 0) throw std::runtime_error{"no child"};
  if (pid_ > 0) return;
  line_ = {};
  char word = 0;
  for (std::size_t next = 0; ::read(theirs.get(), &word, 1) == 1; ++next) {
    word = steps.at(next)() ? 'y' : 'n';
    if (::write(theirs.get(), &word, 1) != 1) break;
  }
  ::_exit(0);
}

Puppet::~Puppet() {
  ::kill(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

bool Puppet::step() const {
  char word = 0;
  return ::write(line_.get(), &word, 1) == 1 && ::read(line_.get(), &word, 1) == 1 && word == 'y';
}

bool send_descriptor(int socket, int fd) {
  DescriptorMessage message;
  const cmsghdr rights{
      .cmsg_len = CMSG_LEN(sizeof fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(message.control.data(), &rights, sizeof rights);
  std::memcpy(&message.control[CMSG_LEN(0)], &fd, sizeof fd);
  return ::sendmsg(socket, &message.header, 0) == 1;
}

bool receive_descriptor(int socket) {
  DescriptorMessage message;
  return ::recvmsg(socket, &message.header, 0) == 1 && message.header.msg_controllen > 0;
}

}  // namespace zes::test
