#include "zes-top/publish/peer.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <map>
#include <numeric>

#include <fmt/core.h>

#include "support/process_facts.hpp"
#include "support/setting.hpp"

namespace zes::top {
namespace {

constexpr int so_peerpidfd = 77;  // Debian 12's headers lack it

UniqueFd pidfd_of_peer(int socket) {
  int pidfd = -1;
  socklen_t size = sizeof pidfd;
  return UniqueFd{::getsockopt(socket, SOL_SOCKET, so_peerpidfd, &pidfd, &size) == 0 ? pidfd : -1};
}

std::string read_process_file(pid_t pid, const char* name) {
  std::string text;
  std::ifstream file{fmt::format("{}/proc/{}/{}", setting("ZES_SHIM_ROOT"), pid, name)};
  std::getline(file, text, '\0');
  return text;
}

}  // namespace

Result<Peer> Peer::of(const UniqueFd& socket) {
  Peer peer;
  peer.pidfd_ = pidfd_of_peer(socket.get());
  if (!peer.pidfd_ && errno == ENOPROTOOPT) {
    return fail(Cause::unsupported, "the host needs Linux 6.5 to tell its tenants apart",
                "publish each VF by its address");
  }
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (!peer.pidfd_ ||
      ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) {
    return fail(error_from_errno(errno, "a peer"));
  }
  peer.pid_ = static_cast<std::uint32_t>(credentials.pid);
  peer.start_ticks_ = parse_start_ticks(read_process_file(credentials.pid, "stat"));
  peer.cgroups_ = read_process_file(credentials.pid, "cgroup");
  // Those files were its own only if it is still there.
  pollfd ended{peer.pidfd_.get(), POLLIN};
  if (::poll(&ended, 1, 0) != 0) return fail(Cause::lost, "the peer has ended");

  // The last line is that of cgroup v2.
  auto path = trim(peer.cgroups_);
  path.remove_prefix(path.rfind('\n') + 1);
  while (!path.empty()) peer.groups_.emplace_back(take_field(path, '/'));
  peer.groups_.push_back(fmt::format("/user {}", credentials.uid));
  peer.groups_.push_back(std::to_string(credentials.pid));
  return peer;
}

bool Peer::is_among(std::span<const Holder> holders) const {
  return pid_ != 0 && std::ranges::any_of(holders, [&](const Holder& holder) {
           return (holder.pid == pid_ && holder.start_ticks == start_ticks_) ||
                  is_in_cgroup(cgroups_, holder.cgroup);
         });
}

std::size_t most_crowded(std::span<const std::vector<std::string>> groups) {
  std::vector<std::size_t> crowd(groups.size());
  std::iota(crowd.begin(), crowd.end(), 0);
  for (std::size_t level = 0; crowd.size() > 1; ++level) {
    std::map<std::string_view, std::vector<std::size_t>> parts;
    for (const auto member : crowd) {
      if (level < groups[member].size()) parts[groups[member][level]].push_back(member);
    }
    if (parts.empty()) break;
    crowd = std::ranges::max_element(parts, {}, [](const auto& part) {
              return std::pair{part.second.size(), part.second.back()};
            })->second;
  }
  return crowd.back();
}

}  // namespace zes::top
