#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "zes-top/publish/publication.hpp"
#include "zes-top/publish/sink.hpp"

namespace zes::top {

// All of --publish, on the sampling thread. Its files and sockets go when it does.
class Publisher {
 public:
  using Readings = std::span<const DeviceReading* const>;  // those behind a snapshot

  enum class Wake : std::uint8_t { stop, due, newcomers };

  // Touches no path yet. Call it before counters are opened, which must leave its descriptors.
  static Result<Publisher> open(const std::vector<Publication>& publications);

  // The first sample. It fails if any publication does.
  Result<> start(const Snapshot& host, Readings readings);

  // Each later one. A publication that fails is reported once, and tried again every time.
  void publish(const Snapshot& host, Readings readings);

  // Serves readers until `due`, a request to stop, or until newcomers want a sample to `greet`
  // them with. They get at most ten a second.
  Wake serve_until(std::chrono::steady_clock::time_point due);
  void greet(const Snapshot& host, Readings readings);

 private:
  struct Channel {
    Publication publication;
    std::unique_ptr<Sink> sink;
    Content content;
    Result<> status;
    std::string told;  // the latest problem that was reported
  };

  void send(const Snapshot& host, Readings readings);
  bool attend(std::chrono::nanoseconds patience);

  std::vector<Channel> channels_;
  std::chrono::steady_clock::time_point next_greeting_;
};

}  // namespace zes::top
