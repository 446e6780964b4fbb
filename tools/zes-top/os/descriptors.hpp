#pragma once

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>

namespace zes::top {

// The descriptor limit over `divisor`, within bounds. The counters need the rest.
inline std::size_t part_of_descriptors(std::size_t divisor, std::size_t fewest, std::size_t most) {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<std::size_t>(limit.rlim_cur / divisor, fewest, most);
}

// A socket or counter must not get the number of a closed stderr, and with it our messages.
inline void fill_standard_streams() {
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (::fcntl(stream, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

}  // namespace zes::top
