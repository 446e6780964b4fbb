// bench_exporter_floor PUBLISHED PAGE: the exporter with no line of its logic. It reads each
// published line, since each interval is billed, and parses it into nothing. It answers a scrape on
// loopback with the ready-made PAGE, after it has turned one number into digits for each of its
// series.

#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <string>

#include <rapidjson/reader.h>

#include "support/unique_fd.hpp"

namespace zes::bench {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) throw std::runtime_error{otherwise};
}

class Exporter {
 public:
  Exporter(std::string published, std::ifstream page)
      : published_{std::move(published)}, page_{std::istreambuf_iterator{page}, {}} {
    series_ = std::ranges::count(page_, '}');
    page_.insert(0, "HTTP/1.0 200 OK\r\n\r\n");

    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {::htonl(INADDR_LOOPBACK)}};
    auto* any = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    require(::bind(listener_.get(), any, size) == 0 && ::listen(listener_.get(), 1) == 0 &&
                ::getsockname(listener_.get(), any, &size) == 0,
            "cannot listen");
    std::fprintf(stderr, "http://127.0.0.1:%d/metrics\n", ::ntohs(address.sin_port));
  }

  void serve_a_second() {
    pollfd scrape{.fd = listener_.get(), .events = POLLIN};
    if (::poll(&scrape, 1, 1000) > 0) answer(UniqueFd{::accept(scrape.fd, nullptr, nullptr)});
    parse_published();
  }

 private:
  void answer(const UniqueFd& client) {
    for (std::uint64_t series = 0; series < series_; ++series)
      std::to_chars(digits_.begin(), digits_.end(), series * series);
    require(::read(client.get(), text_.data(), text_.size()) > 0 && write_all(client.get(), page_),
            "cannot answer");
  }

  void parse_published() {
    const UniqueFd file{::open(published_.c_str(), O_RDONLY)};
    if (!file) return;  // not yet
    const auto bytes = ::read(file.get(), text_.data(), text_.size() - 1);
    text_.at(bytes) = '\0';
    rapidjson::InsituStringStream input{text_.data()};
    rapidjson::BaseReaderHandler<> nobody;
    require(!rapidjson::Reader{}.Parse<rapidjson::kParseInsituFlag>(input, nobody).IsError(),
            "cannot parse a line");
  }

  std::string published_;
  std::string page_;
  std::uint64_t series_ = 0;
  UniqueFd listener_{::socket(AF_INET, SOCK_STREAM, 0)};
  std::string text_ = std::string(1U << 20U, '\0');
  std::array<char, 20> digits_{};
};

}  // namespace
}  // namespace zes::bench

// NOLINTNEXTLINE(bugprone-exception-escape): the abort names the cause.
int main(int argc, char** argv) {
  zes::bench::require(argc == 3, "usage: bench_exporter_floor PUBLISHED PAGE");
  for (zes::bench::Exporter exporter{argv[1], std::ifstream{argv[2]}};;) exporter.serve_a_second();
}
