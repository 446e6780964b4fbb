#pragma once

#include <functional>
#include <memory>
#include <string>

#include "support/error.hpp"
#include "zes-top/publish/listen_address.hpp"

namespace zes::top {

// Called from many threads. Null means that there is no page yet.
using PageSource = std::function<std::shared_ptr<const std::string>()>;

// Serves /metrics, with the user's own rights, and gives the address with the port that it got.
// The server's threads take no signal, and run until the process ends: civetweb needs seconds to
// stop. So end the process with _Exit.
Result<ListenAddress> start_http(ListenAddress address, PageSource source);

}  // namespace zes::top
