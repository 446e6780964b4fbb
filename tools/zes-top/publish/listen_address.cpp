#include "zes-top/publish/listen_address.hpp"

#include <arpa/inet.h>

#include <array>

#include <fmt/core.h>

#include "support/text.hpp"

namespace zes::top {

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

}  // namespace zes::top
