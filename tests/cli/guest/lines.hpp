#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include <gtest/gtest.h>

#include "snapshot/codec.hpp"
#include "support/unique_fd.hpp"

namespace zes::test {

// A line of a VF's stream.
inline Snapshot vf_line(const std::string& address, std::chrono::milliseconds interval) {
  const auto pci = PciAddress::parse(address).value();
  const auto none = fail(Cause::unsupported, "none");
  CardState card;
  card.info = {.address = pci, .vendor_id = intel_vendor_id, .device_id = 0xe211, .driver = "xe"};
  card.engines = std::vector{EngineId{}};
  card.functions = std::vector{FunctionState{.address = pci}};
  card.totals = Totals{1, {0}, FunctionTimes{{0}}, none};
  return {.stream = "first", .interval = interval, .backend = "sysfs", .cards = {card}};
}

// A FIFO stands in for a port: it queues, and reads as ended while it has no writer.
inline UniqueFd connect_port(const std::string& path) {
  ::mkfifo(path.c_str(), 0600);
  return UniqueFd{::open(path.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC)};
}

template <typename T>
testing::AssertionResult fails_with(const Result<T>& result, Cause cause, std::string_view words) {
  if (result) return testing::AssertionFailure() << "it succeeded";
  const auto text = describe(result.error());
  if (result.error().cause == cause && text.find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << static_cast<int>(result.error().cause) << ": " << text;
}

}  // namespace zes::test
