#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <vector>

#include "support/unique_fd.hpp"

namespace zes::test {

// A child that sleeps, and takes the next of its steps when told. It is killed with the object.
class Puppet {
 public:
  // A step tells whether it succeeded.
  using Step = std::function<bool()>;

  explicit Puppet(const std::vector<Step>& steps);
  Puppet(const Puppet&) = delete;
  Puppet& operator=(const Puppet&) = delete;
  ~Puppet();

  std::uint32_t pid() const { return static_cast<std::uint32_t>(pid_); }

  // Returns when it is taken.
  bool step() const;

 private:
  UniqueFd line_;
  pid_t pid_ = 0;
};

// A descriptor over a Unix socket. The receiver keeps it.
bool send_descriptor(int socket, int fd);
bool receive_descriptor(int socket);

}  // namespace zes::test
