#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "zes-top/publish/listen_address.hpp"
#include "zes-top/publish/tls.hpp"

namespace zes::top {

// Called from the server's thread. Null means that there is no page yet.
using PageSource = std::function<std::shared_ptr<const std::string>()>;

// Serves /metrics for as long as it lives, on one thread that has the user's own rights and takes
// no signal.
class HttpServer {
 public:
  static Result<std::unique_ptr<HttpServer>> start(ListenAddress address,
                                                   const std::optional<TlsFiles>& tls,
                                                   PageSource source);
  virtual ~HttpServer() = default;

  // With the port that it got.
  virtual std::string url() const = 0;
};

}  // namespace zes::top
