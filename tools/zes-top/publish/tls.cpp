#include "zes-top/publish/tls.hpp"

#include <ctime>
#include <memory>
#include <span>

#include <fmt/core.h>
#include <gnutls/abstract.h>
#include <gnutls/x509.h>

#include "support/small_file.hpp"
#include "zes-top/os/privileges.hpp"

namespace zes::top {
namespace {

// An object of GnuTLS, which `init` makes and `release` ends.
template <typename Object>
auto make_object(int (*init)(Object**), void (*release)(Object*)) {
  Object* object = nullptr;
  if (init(&object) < 0) throw std::bad_alloc{};
  return std::unique_ptr<Object, void (*)(Object*)>{object, release};
}

gnutls_datum_t datum_of(std::string& text) {
  return {reinterpret_cast<unsigned char*>(text.data()), static_cast<unsigned>(text.size())};
}

constexpr const char* no_certificate = "it holds no certificate in PEM form";

// Why the certificate is of no use now, or null.
const char* lapse_of(gnutls_x509_crt_t certificate) {
  const auto now = std::time(nullptr);
  if (gnutls_x509_crt_get_expiration_time(certificate) < now) return "the certificate has expired";
  return gnutls_x509_crt_get_activation_time(certificate) > now ? "the certificate is not valid yet"
                                                                : nullptr;
}

// Null if one of them will do.
const char* fault_of_authorities(const gnutls_datum_t& text) {
  gnutls_x509_crt_t* list = nullptr;
  unsigned count = 0;
  if (gnutls_x509_crt_list_import2(&list, &count, &text, GNUTLS_X509_FMT_PEM, 0) < 0)
    return no_certificate;
  const char* fault = no_certificate;
  for (auto* authority : std::span{list, count}) {
    if (fault != nullptr) fault = lapse_of(authority);
    gnutls_x509_crt_deinit(authority);
  }
  gnutls_free(list);
  return fault;
}

// The HTTP library would only say that it did not start.
Result<> check_keys(const TlsFiles& files, TlsKeys& keys) {
  const auto wrong = [](const char* flag, const std::string& file, const char* reason,
                        const char* remedy = "") {
    return fail(Cause::invalid, fmt::format("{} {}: {}", flag, file, reason), remedy);
  };
  const auto certificate_text = datum_of(keys.certificate);
  const auto certificate = make_object(gnutls_x509_crt_init, gnutls_x509_crt_deinit);
  if (gnutls_x509_crt_import(certificate.get(), &certificate_text, GNUTLS_X509_FMT_PEM) < 0) {
    return wrong("--tls-cert", files.certificate, no_certificate);
  }
  if (const char* lapse = lapse_of(certificate.get()))
    return wrong("--tls-cert", files.certificate, lapse);

  const auto key_text = datum_of(keys.key);
  const auto key = make_object(gnutls_x509_privkey_init, gnutls_x509_privkey_deinit);
  const int imported =
      gnutls_x509_privkey_import2(key.get(), &key_text, GNUTLS_X509_FMT_PEM, nullptr, 0);
  if (imported == GNUTLS_E_DECRYPTION_FAILED) {
    return wrong("--tls-key", files.key, "the key has a passphrase",
                 "openssl pkey writes it without one");
  }
  if (imported < 0) return wrong("--tls-key", files.key, "it holds no private key in PEM form");

  const auto pair =
      make_object(gnutls_certificate_allocate_credentials, gnutls_certificate_free_credentials);
  const int paired = gnutls_certificate_set_x509_key_mem(pair.get(), &certificate_text, &key_text,
                                                         GNUTLS_X509_FMT_PEM);
  if (paired == GNUTLS_E_CERTIFICATE_KEY_MISMATCH) {
    return wrong("--tls-key", files.key, "the key does not match the certificate");
  }
  if (paired < 0) return wrong("--tls-cert", files.certificate, gnutls_strerror(paired));

  const char* fault = files.client_ca ? fault_of_authorities(datum_of(keys.client_ca)) : nullptr;
  if (fault != nullptr) return wrong("--tls-client-ca", *files.client_ca, fault);
  return {};
}

}  // namespace

Result<TlsKeys> TlsKeys::read(const TlsFiles& files) {
  TlsKeys keys;
  const auto read_into = [](std::string& text, const std::string& path) {
    return with_user_rights([&] {
      return read_small_file(path, std::chrono::seconds{10}).map([&](std::string read) {
        text = std::move(read);
      });
    });
  };
  return read_into(keys.certificate, files.certificate)
      .and_then([&] { return read_into(keys.key, files.key); })
      .and_then([&] {
        return files.client_ca ? read_into(keys.client_ca, *files.client_ca) : Result<>{};
      })
      .and_then([&] { return check_keys(files, keys); })
      .map([&] { return std::move(keys); });
}

}  // namespace zes::top
