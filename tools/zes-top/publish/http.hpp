#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "support/error.hpp"

namespace zes::top {

struct ListenAddress {
  std::string host = "127.0.0.1";  // numeric, without brackets
  std::uint16_t port = 9733;       // 0 asks for a free one

  // Takes "127.0.0.1:9733", "[::1]:9733" or "localhost:9733". No name is ever looked up.
  static std::optional<ListenAddress> parse(std::string_view text);

  bool is_ipv6() const { return host.find(':') != std::string::npos; }

  // As in a URL.
  std::string str() const;
};

// Called from many threads. Null means that there is no page yet.
using PageSource = std::function<std::shared_ptr<const std::string>()>;

// Serves /metrics, with the user's own rights, and gives the address with the port that it got.
// The server's threads take no signal, and run until the process ends: civetweb needs seconds to
// stop. So end the process with _Exit.
Result<ListenAddress> start_http(ListenAddress address, PageSource source);

}  // namespace zes::top
