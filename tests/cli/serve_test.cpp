// The real zes-top serve, on the mock and on a free port of the loopback interface.

#include <netinet/in.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <array>
#include <chrono>
#include <csignal>
#include <functional>
#include <thread>

#include "cli/metrics_page.hpp"
#include "cli/top_fixture.hpp"
#include "support/unique_fd.hpp"
#include "support/wait.hpp"
#include "zes-top/publish/http.hpp"

namespace zes::test {
namespace {

class Serve : public TopFixture {
 protected:
  static constexpr const char* get_metrics = "GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n";
  static constexpr const char* sample_time = "zes_last_sample_timestamp_seconds";
  static constexpr const char* two_vms = R"([[device]]
    engines = ["ccs0"]
    vfs = 2
    function = [{ function = 1, owner = "a", quantum_ms = 32, vram_quota_mib = 2 },
                { function = 2, owner = "b" }]
    load = [{ function = 1, engine = "ccs0", percent = 40 },
            { function = 2, engine = "ccs0", percent = 10 }]
  )";

  Serve() { use_scenario(two_vms); }

  // Its stdout is closed, and its stderr is the `out` of `server`.
  void start(const std::string& options = "-s 20") {
    const auto script =
        shell_setup + R"(exec "$0" serve --listen 127.0.0.1:0 )" + options + " 2>&1 >&-";
    server.emplace(std::vector<std::string>{"bash", "-c", script, program}, environment);
    wait_until([&] { return server->out_so_far().ends_with('\n'); });
    const auto line = server->out_so_far();
    port = static_cast<std::uint16_t>(std::stoi(line.substr(line.rfind(':') + 1)));
    EXPECT_EQ(line, "zes-top: serving http://127.0.0.1:" + std::to_string(port) + "/metrics\n");
  }

  UniqueFd send(const std::string& request) const {
    UniqueFd client{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    EXPECT_EQ(::connect(client.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
              0);
    ::send(client.get(), request.data(), request.size(), MSG_NOSIGNAL);
    return client;
  }

  static std::string receive(const UniqueFd& client) {
    std::string text;
    std::array<char, 4096> buffer{};
    for (ssize_t size = 0; (size = ::recv(client.get(), buffer.data(), buffer.size(), 0)) > 0;) {
      text.append(buffer.data(), size);
    }
    return text;
  }

  // Also checks that no counter has fallen (N5).
  Series scrape() {
    const auto answer = receive(send(get_metrics));
    EXPECT_THAT(answer, testing::StartsWith("HTTP/1.1 200 OK\r\n"));
    auto page = parse_metrics(answer.substr(answer.find("\r\n\r\n") + 4));
    for (const auto& [name, value] : page) {
      if (name.find("_total{") == std::string::npos) continue;
      EXPECT_GE(value, std::exchange(counters[name], value)) << name;
    }
    return page;
  }

  Series scrape_until(const std::function<bool(Series&)>& wanted) {
    Series page;
    wait_until([&] { return wanted(page = scrape()); });
    return page;
  }

  Series scrape_until(const std::string& text) {
    return scrape_until([&](Series& page) { return mentions(page, text); });
  }

  static std::string of_vf(const std::string& metric, int function) {
    return of_card(metric, R"(tile="0",engine="ccs0",class="compute",function=")" +
                               std::to_string(function) + '"');
  }

  static std::string busy(int function) {
    return of_vf("zes_function_busy_seconds_total", function);
  }

  static std::string bill(const std::string& kind, const std::string& owner) {
    return of_card("zes_owner_busy_seconds_total",
                   R"(class="compute",owner_kind=")" + kind + R"(",owner=")" + owner + '"');
  }

  const std::string total =
      of_card("zes_engine_busy_seconds_total", R"(tile="0",engine="ccs0",class="compute")");
  std::optional<Process> server;
  std::string shell_setup;
  std::uint16_t port = 0;
  Series counters;
};

TEST_F(Serve, ExportsTheProgrammedLoad) {
  const auto unix_time = [] {
    return std::chrono::duration<double>{std::chrono::system_clock::now().time_since_epoch()}
        .count();
  };
  start();
  const auto first = scrape();
  const double first_read_by = unix_time();
  const auto last = scrape_until([&](Series& page) { return page[busy(1)] > 0.2; });
  const double seconds = (last.at(busy(1)) - first.at(busy(1))) / 0.4;
  EXPECT_GE(seconds + 0.01, last.at(sample_time) - first_read_by);
  EXPECT_LE(seconds - 0.01, unix_time() - first.at(sample_time));

  EXPECT_EQ(last.at(busy(0)), 0);
  EXPECT_NEAR(last.at(busy(2)), last.at(busy(1)) / 4, 1e-3);
  EXPECT_EQ(last.at(bill("vm", "a")), last.at(busy(1)));
  EXPECT_EQ(last.at(bill("vm", "b")), last.at(busy(2)));
  EXPECT_GT(last.at(total), last.at(busy(1)));
  const std::string entitled = "zes_function_entitled_seconds_total";
  EXPECT_NEAR(last.at(of_vf(entitled, 1)) / last.at(of_vf(entitled, 2)), 2, 0.5);

  EXPECT_EQ(last.at(of_card("zes_function_info",
                            R"(function="1",address="0000:03:00.1",owner_kind="vm",owner="a")")),
            1);
  EXPECT_EQ(last.at(of_card("zes_function_quantum_seconds", R"(function="1")")), 0.032);
  EXPECT_EQ(last.at(of_card("zes_function_vram_quota_bytes", R"(function="1")")), 2 << 20);
  EXPECT_FALSE(last.contains(of_card("zes_function_vram_quota_bytes", R"(function="2")")));
  EXPECT_EQ(last.at(of_card("zes_device_health", R"(state="ok",reason="")")), 1);
}

TEST_F(Serve, EachOwnerOfAVfKeepsItsOwnSeconds) {
  const auto map = dir.write("owners.toml", R"("03:00.1" = "old")");
  start("-s 20 --owners " + map);
  scrape_until([&](Series& page) { return page[bill("map", "old")] > 0; });
  std::filesystem::rename(dir.write("next.toml", R"("03:00.1" = "n\"e\\w\n")"), map);

  const auto new_bill = bill("map", "n\\\"e\\\\w\uFFFD");
  const auto early = scrape_until(new_bill);
  const auto late = scrape_until([&](Series& page) { return page[new_bill] > early.at(new_bill); });
  EXPECT_EQ(late.at(bill("map", "old")), early.at(bill("map", "old")));
  EXPECT_NEAR(late.at(bill("map", "old")) + late.at(new_bill), late.at(busy(1)), 1e-9);
}

TEST_F(Serve, TellsWhyValuesAreLeftOut) {
  for (const auto& [fault, state] : {std::pair{"no-vf-counters", "degraded"},
                                     {"denied", "denied"},
                                     {"no-counters", "unsupported"},
                                     {"out-of-descriptors", "exhausted"}}) {
    SCOPED_TRACE(fault);
    use_scenario(two_vms + std::string{"fault = [{ kind = '"} + fault + "' }]");
    start();
    const auto page = scrape();
    const bool has_total = state == std::string{"degraded"};
    EXPECT_TRUE(mentions(page, std::string{"state=\""} + state));
    EXPECT_FALSE(mentions(page, R"(reason="")"));
    EXPECT_EQ(page.at(of_card("zes_device_up")), has_total ? 1 : 0);
    EXPECT_EQ(page.contains(total), has_total);
    EXPECT_FALSE(mentions(page, "zes_function_busy") || mentions(page, "zes_owner_busy"));
  }
}

TEST_F(Serve, RunsWithoutTheDevice) {
  start("-d 09:00.0");
  EXPECT_TRUE(mentions(scrape(), R"(state="absent",reason="no GPU or VF at 0000:09:00.0")"));
}

TEST_F(Serve, FollowsACardThatComesLateChangesAndReturns) {
  use_scenario(two_vms + std::string{R"(
    vf_change = [{ at_s = 0.7, vfs = 1 }, { at_s = 0.9, vfs = 3 }]
    fault = [{ kind = "lost", until_s = 0.4 }, { kind = "reset", at_s = 0.6 },
             { kind = "lost", at_s = 1.0, until_s = 1.2 }])"});
  start("-s 20 -d 03:00.0");
  const auto back = scrape_until([&](Series& page) { return page.contains(busy(3)); });
  scrape_until([&](Series& page) { return page[bill("vm", "a")] > back.at(busy(1)) + 0.2; });
}

TEST_F(Serve, ScrapesReadNothing) {
  start("-s 3600000");
  const auto first = scrape();
  ASSERT_TRUE(first.contains(busy(1)));  // which a new reading would raise
  std::this_thread::sleep_for(std::chrono::milliseconds{20});
  EXPECT_EQ(scrape(), first);
}

TEST_F(Serve, AnswersACrowdAndOutlastsBadClients) {
  start();
  std::vector<UniqueFd> crowd(200);
  for (auto& client : crowd) client = send(get_metrics);
  for (const auto& client : crowd) EXPECT_THAT(receive(client), testing::HasSubstr(busy(2)));

  const auto refused = [&](const std::string& request) { return receive(send(request)); };
  EXPECT_THAT(refused("GET /etc/passwd HTTP/1.0\r\n\r\n"), testing::StartsWith("HTTP/1.1 404"));
  EXPECT_THAT(refused("PUT /metrics HTTP/1.0\r\nContent-Length: 99999999999\r\n\r\n"),
              testing::StartsWith("HTTP/1.1 405"));
  EXPECT_THAT(refused("GET /metrics HTTP/1.0\r\nX: " + std::string(20'000, 'x') + "\r\n\r\n"),
              testing::Not(testing::HasSubstr("zes_")));

  const auto before = scrape();
  crowd.resize(16);
  for (auto& client : crowd) client = send("GET /met");
  scrape_until([&](Series& page) { return page[busy(1)] > before.at(busy(1)); });
}

// Only a sample reads the owner map, and so only a sample can complain of it.
TEST_F(Serve, SamplesAndAnswersAheadOfAThousandIdleClients) {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &descriptors);
  shell_setup = "ulimit -n 256;";  // far too few to seat them all
  start("-s 20 --owners " + dir.write("owners.toml", ""));
  std::vector<UniqueFd> crowd(1000);
  for (auto& client : crowd) client = send("GET /met");
  // If each had to time out first, 16 at a time, this would take two minutes.
  const auto scraper = send(get_metrics);
  char byte = 0;
  wait_until([&] { return ::recv(scraper.get(), &byte, 1, MSG_DONTWAIT | MSG_PEEK) == 1; });
  EXPECT_THAT(receive(scraper), testing::HasSubstr(busy(2)));
  dir.write("owners.toml", "broken");
  wait_until([&] { return server->out_so_far().find("owners.toml") != std::string::npos; });
}

TEST_F(Serve, EndsWithSuccessOnSigtermWhileAClientStalls) {
  start("-s 3600000");
  const auto stalled = send("GET /met");
  const auto greeting = server->out_so_far();
  ::kill(server->pid(), SIGTERM);
  const auto outcome = server->wait();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, greeting);
}

TEST_F(Serve, APortInUseIsAClearError) {
  start();
  const auto address = "127.0.0.1:" + std::to_string(port);
  const auto outcome = top({"serve", "--listen", address});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, testing::StartsWith("zes-top: cannot listen on " + address +
                                               ": the port is in use\n"));
}

TEST(ListenAddress, IsOneNumericAddressWithAPort) {
  using top::ListenAddress;
  EXPECT_EQ(ListenAddress{}.str(), "127.0.0.1:9733");
  EXPECT_EQ(ListenAddress::parse("localhost:0").value().str(), "127.0.0.1:0");
  EXPECT_EQ(ListenAddress::parse("[0:0::1]:65535").value().str(), "[::1]:65535");
  for (const char* text :
       {"", "9733", ":9733", "+9733", "127.0.0.1", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:-1",
        "127.0.0.1:1s", "127.0.0.1:1r", "127.0.0.1:1,2", "127.0.0.1:1,127.0.0.1:2", "127.1:1",
        "::1:1", "[127.0.0.1]:1", "[:1", "gpu-host:1"}) {
    EXPECT_FALSE(ListenAddress::parse(text)) << text;
  }
}

}  // namespace
}  // namespace zes::test
