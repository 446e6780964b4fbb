// prometheus-cpp's own Exposer renders a page for each request, so a crowd of them would multiply
// time and memory. This is the same server, civetweb, with pages that requests share.

#include "zes-top/publish/http.hpp"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <exception>
#include <string_view>
#include <utility>

#include <civetweb.h>
#include <fmt/core.h>

#include "support/text.hpp"
#include "support/unique_fd.hpp"
#include "zes-top/os/privileges.hpp"

namespace zes::top {
namespace {

int reply(mg_connection* connection, const char* status, std::string_view body,
          const char* headers = "Content-Type: text/plain; charset=utf-8\r\n") {
  mg_printf(connection, "HTTP/1.1 %s\r\n%sContent-Length: %zu\r\nConnection: close\r\n\r\n", status,
            headers, body.size());
  if (mg_get_request_info(connection)->request_method != std::string_view{"HEAD"}) {
    mg_write(connection, body.data(), body.size());
  }
  return 1;  // civetweb is to do nothing more
}

int answer(mg_connection* connection) {
  mg_disable_connection_keep_alive(connection);  // or it would wait for the request's body
  const auto& request = *mg_get_request_info(connection);
  const std::string_view method = request.request_method;
  if (method != "GET" && method != "HEAD") {
    return reply(connection, "405 Method Not Allowed", "", "Allow: GET, HEAD\r\n");
  }
  if (request.local_uri == nullptr || request.local_uri != std::string_view{"/metrics"}) {
    return reply(connection, "404 Not Found", "zes-top serves only /metrics\n");
  }
  try {
    const auto page = (*static_cast<const PageSource*>(request.user_data))();
    if (!page) return reply(connection, "503 Service Unavailable", "no sample yet\n");
    return reply(connection, "200 OK", *page,
                 "Content-Type: text/plain; version=0.0.4; charset=utf-8\r\n");
  } catch (const std::exception& error) {
    return reply(connection, "500 Internal Server Error", error.what());
  }
}

mg_context* start_civetweb(const ListenAddress& address, PageSource* source) {
  const auto ports = address.str();
  // At most 16 + 2 + 1 connections are open, well within the 48 descriptors that the driver leaves
  // to its host. Others wait in the kernel's backlog, which takes none.
  std::array options{"listening_ports",
                     ports.c_str(),  //
                     "num_threads",
                     "16",  //
                     "connection_queue",
                     "2",  //
                     "listen_backlog",
                     "512",  //
                     "request_timeout_ms",
                     "2000",  //
                     "max_request_size",
                     "16384",  //
                     static_cast<const char*>(nullptr)};
  mg_callbacks callbacks{};
  callbacks.begin_request = answer;

  sigset_t all;
  sigset_t usual;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_BLOCK, &all, &usual);
  mg_init_library(0);
  auto* context = mg_start(&callbacks, source, options.data());
  ::pthread_sigmask(SIG_SETMASK, &usual, nullptr);
  return context;
}

// civetweb keeps errno to itself, so this tries the same again. Gives 0 if that works.
int bind_errno(const ListenAddress& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found)) {
    return EADDRNOTAVAIL;
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned{found, ::freeaddrinfo};
  const UniqueFd probe{::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const int on = 1;
  const bool bound = probe &&
                     ::setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
                     ::bind(probe.get(), found->ai_addr, found->ai_addrlen) == 0;
  return bound ? 0 : errno;
}

tl::unexpected<Error> listen_failure(const ListenAddress& address) {
  const auto subject = "cannot listen on " + address.str();
  const auto because = [&](const char* reason, const char* remedy) {
    return fail(Cause::failed, subject + ": " + reason, remedy);
  };
  switch (const int code = bind_errno(address)) {
    case EADDRINUSE:
      return because("the port is in use",
                     "stop the program that has it, or choose another with --listen");
    case EACCES: return because("permission denied", "choose a port from 1024 up with --listen");
    case EADDRNOTAVAIL:
      return because("this host has no such address", "ip address lists those that it has");
    case 0:
      return because("the HTTP server did not start", "check the limits on threads and memory");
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

Result<ListenAddress> start_http(ListenAddress address, PageSource source) {
  if (address.is_ipv6() && mg_check_feature(MG_FEATURES_IPV6) == 0) {
    return fail(
        Cause::unsupported,
        "cannot listen on " + address.str() + ": this system's libcivetweb was built without IPv6",
        "give an IPv4 address, or put a proxy in front");
  }
  const auto started = with_user_rights([&]() -> Result<> {
    auto kept = std::make_unique<PageSource>(std::move(source));
    const auto* context = start_civetweb(address, kept.get());
    if (context == nullptr) return listen_failure(address);
    [[maybe_unused]] const auto* owned_by_server = kept.release();

    mg_server_port bound{};
    mg_get_server_ports(context, 1, &bound);
    address.port = static_cast<std::uint16_t>(bound.port);
    return {};
  });
  return started.map([&] { return address; });
}

}  // namespace zes::top
