// Requests share pages and a thread, so that a crowd multiplies neither time nor memory. An idle
// one costs a descriptor.

#include "zes-top/publish/http.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <csignal>
#include <exception>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <gnutls/x509.h>
#include <microhttpd.h>

#include "support/clock.hpp"
#include "zes-top/os/descriptors.hpp"
#include "zes-top/os/privileges.hpp"

namespace zes::top {
namespace {

constexpr unsigned idle_limit_s = 2;
// Each slow reader keeps its page alive, so this bounds the memory too.
constexpr std::chrono::seconds longest_visit{10};
constexpr std::size_t request_limit_bytes = 18 << 10;  // 16 KiB of headers, and the library's notes

using Body = std::shared_ptr<const std::string>;

MHD_Result reply(MHD_Connection* connection, unsigned status, Body body,
                 const char* type = "text/plain; charset=utf-8") {
  auto* kept = new Body{std::move(body)};
  auto* response = MHD_create_response_from_buffer_with_free_callback_cls(
      (*kept)->size(), const_cast<char*>((*kept)->data()),
      [](void* held) { delete static_cast<Body*>(held); }, kept);
  if (response == nullptr) throw std::bad_alloc{};
  MHD_add_response_header(response, "Content-Type", type);
  MHD_add_response_header(response, "Connection", "close");
  if (status == MHD_HTTP_METHOD_NOT_ALLOWED)
    MHD_add_response_header(response, "Allow", "GET, HEAD");
  const auto queued = MHD_queue_response(connection, status, response);
  MHD_destroy_response(response);
  return queued;
}

// By itself the library only asks for a certificate, and lets in a client that has none.
void demand_client_certificate(MHD_Connection* connection) {
  static std::string purpose = GNUTLS_KP_TLS_WWW_CLIENT;
  static gnutls_typed_vdata_st for_clients{GNUTLS_DT_KEY_PURPOSE_OID,
                                           reinterpret_cast<unsigned char*>(purpose.data())};
  auto* session = static_cast<gnutls_session_t>(
      MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session);
  gnutls_certificate_server_set_request(session, GNUTLS_CERT_REQUIRE);
  gnutls_session_set_verify_cert2(session, &for_clients, 1, 0);
}

class MicroHttpServer final : public HttpServer {
 public:
  MicroHttpServer(ListenAddress address, std::optional<TlsKeys> tls, PageSource source)
      : address_{std::move(address)}, tls_{std::move(tls)}, source_{std::move(source)} {}

  std::string url() const override {
    return fmt::format("{}://{}/metrics", tls_ ? "https" : "http", address_.str());
  }

  Result<> listen() {
    auto socket = address_.listen();
    if (!socket) return fail(socket.error());
    // Two more, since an evicted client goes only after the new one has come.
    std::vector<MHD_OptionItem> options{
        {MHD_OPTION_LISTEN_SOCKET, socket->release()},
        {MHD_OPTION_CONNECTION_LIMIT, static_cast<std::intptr_t>(seats_ + 2)},
        {MHD_OPTION_CONNECTION_TIMEOUT, idle_limit_s},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, request_limit_bytes},
        {MHD_OPTION_NOTIFY_CONNECTION, reinterpret_cast<std::intptr_t>(on_connection), this}};
    if (tls_) {
      options.push_back({MHD_OPTION_HTTPS_MEM_CERT, 0, tls_->certificate.data()});
      options.push_back({MHD_OPTION_HTTPS_MEM_KEY, 0, tls_->key.data()});
      options.push_back(
          {MHD_OPTION_HTTPS_PRIORITIES, 0, const_cast<char*>("NORMAL:-VERS-TLS1.0:-VERS-TLS1.1")});
    }
    if (checks_clients())
      options.push_back({MHD_OPTION_HTTPS_MEM_TRUST, 0, tls_->client_ca.data()});
    options.push_back({MHD_OPTION_END});

    sigset_t all;
    sigset_t usual;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_BLOCK, &all, &usual);
    daemon_.reset(MHD_start_daemon(
        MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_ITC | (tls_ ? MHD_USE_TLS : 0), 0, nullptr, nullptr,
        on_request, this, MHD_OPTION_ARRAY, options.data(), MHD_OPTION_END));
    ::pthread_sigmask(SIG_SETMASK, &usual, nullptr);
    if (daemon_) return {};
    return fail(Cause::failed, "the HTTP server did not start",
                "check the limits on threads and memory");
  }

 private:
  struct Client {
    MHD_Connection* connection;
    Time came;
    bool has_asked = false;
  };

  bool checks_clients() const { return tls_ && !tls_->client_ca.empty(); }

  static void on_connection(void* self, MHD_Connection* connection, void** /*context*/,
                            MHD_ConnectionNotificationCode event) {
    auto& server = *static_cast<MicroHttpServer*>(self);
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
      std::erase_if(server.clients_,
                    [&](const Client& client) { return client.connection == connection; });
      return;
    }
    server.make_room();
    server.clients_.push_back({connection, Clock::now()});
    if (server.checks_clients()) demand_client_certificate(connection);
  }

  // Whoever has been silent longest goes, so that no crowd of idle clients can hold up a scrape.
  void make_room() {
    const auto now = Clock::now();
    bool is_full = clients_.size() >= seats_;
    std::erase_if(clients_, [&](const Client& client) {
      if (now - client.came < longest_visit && (!is_full || client.has_asked)) return false;
      is_full = false;
      ::shutdown(
          MHD_get_connection_info(client.connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
          SHUT_RDWR);
      return true;
    });
  }

  // It answers at the end of the headers, so a request's body is never waited for.
  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path,
                               const char* method, const char* /*version*/, const char* /*body*/,
                               std::size_t* /*size*/, void** /*context*/) {
    try {
      return static_cast<MicroHttpServer*>(self)->answer(connection, method, path);
    } catch (const std::exception&) {
      return MHD_NO;
    }
  }

  MHD_Result answer(MHD_Connection* connection, std::string_view method, std::string_view path) {
    for (auto& client : clients_) client.has_asked |= client.connection == connection;
    const auto refuse = [&](unsigned status, const char* text) {
      return reply(connection, status, std::make_shared<std::string>(text));
    };
    if (method != "GET" && method != "HEAD") return refuse(MHD_HTTP_METHOD_NOT_ALLOWED, "");
    if (path != "/metrics") return refuse(MHD_HTTP_NOT_FOUND, "zes-top serves only /metrics\n");
    auto page = source_();
    if (!page) return refuse(MHD_HTTP_SERVICE_UNAVAILABLE, "no sample yet\n");
    return reply(connection, MHD_HTTP_OK, std::move(page),
                 "text/plain; version=0.0.4; charset=utf-8");
  }

  ListenAddress address_;
  std::optional<TlsKeys> tls_;
  PageSource source_;
  // The fewest fit into the 48 descriptors that the driver leaves to its host.
  std::size_t seats_ = part_of_descriptors(64, 16, 512);
  std::vector<Client> clients_;  // oldest first
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> daemon_{nullptr, MHD_stop_daemon};
};

}  // namespace

Result<std::unique_ptr<HttpServer>> HttpServer::start(ListenAddress address,
                                                      const std::optional<TlsFiles>& tls,
                                                      PageSource source) {
  std::optional<TlsKeys> keys;
  if (tls) {
    auto read = TlsKeys::read(*tls);
    if (!read) return fail(read.error());
    keys = std::move(*read);
  }
  auto server =
      std::make_unique<MicroHttpServer>(std::move(address), std::move(keys), std::move(source));
  if (auto started = with_user_rights([&] { return server->listen(); }); !started)
    return fail(started.error());
  return server;
}

}  // namespace zes::top
