#include "zes-top/os/systemd.hpp"

#include <fcntl.h>
#include <systemd/sd-daemon.h>

#include "zes-top/os/privileges.hpp"

namespace zes::top {

UniqueFd take_systemd_socket(const std::filesystem::path& path) {
  const int end = SD_LISTEN_FDS_START + ::sd_listen_fds(/*unset_environment=*/0);
  for (int fd = SD_LISTEN_FDS_START; fd < end; ++fd) {
    if (::sd_is_socket_unix(fd, SOCK_STREAM, /*listening=*/1, path.c_str(), 0) <= 0) continue;
    ::fcntl(fd, F_SETFL, O_NONBLOCK);
    return UniqueFd{fd};
  }
  return {};
}

// The environment names where this is sent, so a privileged process sends nothing.
void tell_systemd_ready() {
  if (!is_privileged()) ::sd_notify(/*unset_environment=*/0, "READY=1");
}

}  // namespace zes::top
