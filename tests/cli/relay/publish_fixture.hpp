#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <chrono>
#include <cmath>
#include <csignal>
#include <functional>
#include <memory>
#include <thread>

#include "cli/top_fixture.hpp"
#include "snapshot/codec.hpp"
#include "support/unique_fd.hpp"
#include "support/wait.hpp"

namespace zes::test {

inline Snapshot decoded(const std::string& line) {
  auto snapshot = decode(line.substr(0, line.find('\n')));
  if (!snapshot) throw std::runtime_error{snapshot.error().reason + ": " + line};
  return *snapshot;
}

inline bool has_totals(const Snapshot& line) { return !line.cards.empty() && line.cards[0].totals; }
inline const Totals& totals(const Snapshot& line) { return line.cards.at(0).totals.value(); }

// A socket's reader.
struct Client {
  explicit Client(const std::string& path) {
    sockaddr_un address{.sun_family = AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    const timeval patience{.tv_sec = 60};
    ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    EXPECT_EQ(::connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    EXPECT_EQ(raw_line(), "\n");
  }

  // Empty once the publisher has hung up.
  std::string raw_line() const {
    std::string line;
    for (char byte = 0; byte != '\n' && ::recv(socket.get(), &byte, 1, 0) == 1;) line += byte;
    return line;
  }

  Snapshot next() const { return decoded(raw_line()); }

  UniqueFd socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
};

// Runs the real zes-top serve on the mock, and publishes in a folder of its own.
class PublishFixture : public TopFixture {
 protected:
  using Words = std::vector<std::string>;
  using Source = std::function<Snapshot()>;

  static constexpr const char* vf1 = "0000:03:00.1=";
  static constexpr const char* two_vms = R"([[device]]
    engines = ["ccs0"]
    vfs = 2
    function = [{ function = 1, owner = "tenant-a", vram_quota_mib = 2, quantum_ms = 7777 },
                { function = 2, owner = "tenant-b", vram_quota_mib = 3 }]
    load = [{ function = 0, engine = "ccs0", percent = 5 },
            { function = 1, engine = "ccs0", percent = 40 },
            { function = 2, engine = "ccs0", percent = 10 }]
    process = [{ pid = 4242, name = "host-job" }]
    sensors = { temperature_c = 61.25 }
  )";

  PublishFixture() { use_scenario(two_vms); }

  std::string path(const std::string& name) const { return dir.path() / name; }
  std::string file(const std::string& name) const { return "file:" + path(name); }
  std::string socket(const std::string& name) const { return "socket:" + path(name); }

  // Returns once it publishes. Its stderr is the `out` of the process.
  std::unique_ptr<Process> serve(const Words& publications,
                                 const std::string& options = "-s 20") const {
    Words argv{"bash", "-c",
               shell_setup + R"(; exec "$0" serve --listen none "$@" 2>&1 )" + options, program};
    for (const auto& publication : publications)
      argv.insert(argv.end(), {"--publish", publication});
    auto server = std::make_unique<Process>(argv, environment);
    wait_until([&] { return server->out_so_far().ends_with('\n'); });
    EXPECT_THAT(server->out_so_far(), testing::StartsWith("zes-top: publishing "));
    return server;
  }

  static int stop(Process& server, int signal) {
    ::kill(server.pid(), signal);
    return server.wait().status;
  }

  Source lines_in(const std::string& name) const {
    return [where = path(name)] {
      wait_until([&] { return std::filesystem::exists(where); });
      return decoded(read_file(where));
    };
  }

  static Snapshot first_that(const Source& source,
                             const std::function<bool(const Snapshot&)>& wanted) {
    Snapshot line;
    wait_until([&] { return wanted(line = source()); });
    return line;
  }

  static void let_samples_pass(const Source& source, int count) {
    const auto start = source();
    first_that(source, [&](const Snapshot& line) {
      return line.elapsed >= start.elapsed + count * line.interval;
    });
  }

  // The span grows until the delays of a loaded machine no longer matter.
  static void expect_share(const Source& source, double share, std::size_t function = 0) {
    const auto start = totals(first_that(source, has_totals));
    first_that(source, [&](const Snapshot& line) {
      if (!has_totals(line) || totals(line).timestamp_us < start.timestamp_us + 50'000)
        return false;
      const auto busy = totals(line).function_busy_us.value()[0].at(function) -
                        start.function_busy_us.value()[0].at(function);
      const auto span = totals(line).timestamp_us - start.timestamp_us;
      return std::abs(static_cast<double>(busy) / static_cast<double>(span) - share) < 0.01;
    });
  }

  std::string shell_setup = "umask 077";
};

}  // namespace zes::test
