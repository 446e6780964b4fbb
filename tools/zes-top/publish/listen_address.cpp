#include "zes-top/publish/listen_address.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include <fmt/core.h>

#include "support/text.hpp"

namespace zes::top {
namespace {

tl::unexpected<Error> listen_failure(const ListenAddress& address, int code) {
  const auto subject = "cannot listen on " + address.str();
  const auto because = [&](const char* reason, const char* remedy) {
    return fail(Cause::failed, subject + ": " + reason, remedy);
  };
  switch (code) {
    case EADDRINUSE:
      return because("the port is in use",
                     "stop the program that has it, or choose another with --listen");
    case EACCES: return because("permission denied", "choose a port from 1024 up with --listen");
    case EADDRNOTAVAIL:
      return because("this host has no such address", "ip address lists those that it has");
    default: return fail(Cause::failed, error_from_errno(code, subject).reason);
  }
}

}  // namespace

std::optional<ListenAddress> ListenAddress::parse(std::string_view text) {
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto port = parse_number<std::uint16_t>(text.substr(colon + 1));

  auto host = text.substr(0, colon);
  if (host == "localhost") host = "127.0.0.1";
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);

  const int family = bracketed ? AF_INET6 : AF_INET;
  in6_addr bytes{};
  if (!port || ::inet_pton(family, std::string{host}.c_str(), &bytes) != 1) return std::nullopt;
  std::array<char, INET6_ADDRSTRLEN> canonical{};
  ::inet_ntop(family, &bytes, canonical.data(), canonical.size());
  return ListenAddress{canonical.data(), *port};
}

std::string ListenAddress::str() const {
  return is_ipv6() ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

Result<UniqueFd> ListenAddress::listen() {
  sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(port)};
  sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  ::inet_pton(AF_INET, host.c_str(), &v4.sin_addr);
  ::inet_pton(AF_INET6, host.c_str(), &v6.sin6_addr);
  auto* address = is_ipv6() ? reinterpret_cast<sockaddr*>(&v6) : reinterpret_cast<sockaddr*>(&v4);
  socklen_t size = is_ipv6() ? sizeof v6 : sizeof v4;

  UniqueFd socket{::socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  const auto set = [&](int level, int option, int value) {
    return ::setsockopt(socket.get(), level, option, &value, sizeof value) == 0;
  };
  if (!socket || !set(SOL_SOCKET, SO_REUSEADDR, 1) ||
      (is_ipv6() && !set(IPPROTO_IPV6, IPV6_V6ONLY, 0)) ||
      ::bind(socket.get(), address, size) != 0 || ::listen(socket.get(), SOMAXCONN) != 0 ||
      ::getsockname(socket.get(), address, &size) != 0) {
    return listen_failure(*this, errno);
  }
  port = ntohs(is_ipv6() ? v6.sin6_port : v4.sin_port);
  return socket;
}

}  // namespace zes::top
