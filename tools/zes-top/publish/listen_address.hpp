#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/error.hpp"
#include "support/unique_fd.hpp"

namespace zes::top {

struct ListenAddress {
  std::string host = "127.0.0.1";  // numeric, without brackets
  std::uint16_t port = 9733;       // 0 asks for a free one

  // Takes "127.0.0.1:9733", "[::1]:9733" or "localhost:9733". No name is ever looked up.
  static std::optional<ListenAddress> parse(std::string_view text);

  bool is_ipv6() const { return host.find(':') != std::string::npos; }

  // As in a URL.
  std::string str() const;

  // Also sets `port` to the one that it got. [::] takes IPv4 too.
  Result<UniqueFd> listen();
};

}  // namespace zes::top
