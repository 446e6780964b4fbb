// IPv6 and TLS, between the real zes-top serve and curl on the loopback interface.

#include <fmt/core.h>

#include "cli/top_fixture.hpp"
#include "support/wait.hpp"

namespace zes::test {
namespace {

using testing::HasSubstr;

class Https : public TopFixture {
 protected:
  using Words = std::vector<std::string>;

  Https() {
    for (const std::string name : {"server", "client", "stranger"}) {
      openssl(
          fmt::format("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={0} "
                      "-addext subjectAltName=IP:127.0.0.1 -keyout {0}.key -out {0}.pem",
                      name));
    }
  }

  void openssl(const std::string& arguments) const {
    ASSERT_EQ(in_dir("openssl " + arguments).status, 0);
  }
  Outcome in_dir(const std::string& script) const {
    return shell("cd '" + dir.path().string() + "'; " + script);
  }

  // Gives its URL, or else its complaint.
  std::string start(const std::string& options) {
    server.emplace(Words{"bash", "-c", R"(cd "$1"; exec "$0" serve --demo 2>&1 )" + options,
                         program, dir.path()},
                   environment);
    wait_until([&] { return server->out_so_far().ends_with('\n'); });
    const auto line = server->out_so_far();
    const auto url = line.find("http");
    return url == std::string::npos ? line : line.substr(url, line.size() - url - 1);
  }

  bool scrapes(const std::string& url, const std::string& options = "") const {
    return in_dir("curl -q --noproxy '*' -g --cacert server.pem " + options + " '" + url + "'")
               .out.find("zes_device_up") != std::string::npos;
  }

  const std::string with_tls = "--listen 127.0.0.1:0 --tls-cert server.pem --tls-key server.key";
  std::optional<Process> server;
};

TEST_F(Https, ListensOnIpv6) {
  const auto url = start("--listen [::1]:0");
  if (!url.starts_with("http") && read_file("/proc/net/if_inet6").empty()) GTEST_SKIP() << url;
  EXPECT_THAT(url, testing::StartsWith("http://[::1]:"));
  EXPECT_TRUE(scrapes(url));
}

TEST_F(Https, ServesTlsAndNothingPlain) {
  const auto url = start(with_tls);
  EXPECT_TRUE(scrapes(url));
  EXPECT_FALSE(scrapes("http" + url.substr(5)));
}

TEST_F(Https, AdmitsOnlyClientsOfItsAuthority) {
  const auto url = start(with_tls + " --tls-client-ca client.pem");
  for (const std::string version : {"--tls-max 1.2", "--tlsv1.3"}) {
    EXPECT_TRUE(scrapes(url, version + " --cert client.pem --key client.key"));
    EXPECT_FALSE(scrapes(url, version + " --cert stranger.pem --key stranger.key"));
    EXPECT_FALSE(scrapes(url, version));
  }
}

TEST_F(Https, TakesFilesAsTheyAreSaved) {
  in_dir(
      R"((echo Subject: server; cat server.key server.pem client.pem) | sed 's/$/\r/' >all.pem)");
  EXPECT_TRUE(scrapes(start("--listen 127.0.0.1:0 --tls-cert all.pem --tls-key all.pem")));
}

TEST_F(Https, ABadFileIsNamedWithItsFault) {
  openssl("pkey -in server.key -aes128 -passout pass:secret -out locked.key");
  openssl("x509 -in server.pem -key server.key -days -1 -out expired.pem");
  for (const auto& [options, fault] : std::initializer_list<std::pair<std::string, const char*>>{
           {"--tls-cert server.pem", "requires --tls-key"},
           {"--tls-cert absent --tls-key server.key", "absent: No such file"},
           {"--tls-cert server.key --tls-key server.key", "server.key: it holds no certificate"},
           {"--tls-cert expired.pem --tls-key server.key",
            "expired.pem: the certificate has expired"},
           {"--tls-cert server.pem --tls-key server.key --tls-client-ca expired.pem",
            "expired.pem: the certificate has expired"},
           {"--tls-cert server.pem --tls-key server.pem", "server.pem: it holds no private key"},
           {"--tls-cert server.pem --tls-key locked.key", "locked.key: the key has a passphrase"},
           {"--tls-cert server.pem --tls-key client.key", "client.key: the key does not match"},
           {"--tls-cert server.pem --tls-key server.key --tls-client-ca client.key",
            "client.key: it holds no certificate"}}) {
    const auto outcome = in_dir(R"(timeout 60 "$0" serve --demo --listen 127.0.0.1:0 )" + options);
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_THAT(outcome.err, HasSubstr(fault));
  }
}

}  // namespace
}  // namespace zes::test
