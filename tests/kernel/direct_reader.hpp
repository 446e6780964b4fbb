#pragma once

#include <optional>
#include <thread>
#include <vector>

#include "backend/sysfs/sysfs_backend.hpp"
#include "device/device.hpp"

namespace zes::test {

// The library's core on the first card, in this process, for tests that choose when it reads.
class DirectReader {
 public:
  // Over one span, of one engine.
  struct Shares {
    std::vector<std::optional<double>> functions;  // none: its timestamp stood still
    double total = 0;
  };

  Device& device() { return device_; }

  // The PF, each VF, and last the total.
  std::vector<zes_engine_stats_t> sweep(std::size_t engine) {
    const auto& handle = device_.engines().value()->physical()[engine];
    const auto reading = device_.meter().read_functions().value();
    std::vector<zes_engine_stats_t> stats;
    for (std::uint32_t function = 0; function <= reading.turn.vfs; ++function) {
      stats.push_back(handle.activity(*reading.ledger, function));
    }
    stats.push_back(handle.activity(*reading.ledger));
    return stats;
  }

  // Over the next second.
  Shares measure(std::size_t engine, std::chrono::milliseconds pause) {
    const auto before = sweep(engine);
    auto after = before;
    for (const auto end = Clock::now() + std::chrono::seconds{1}; Clock::now() < end;) {
      std::this_thread::sleep_for(pause);
      after = sweep(engine);
    }
    Shares shares;
    for (std::size_t i = 0; i < after.size(); ++i) {
      const auto time_us = static_cast<double>(after[i].timestamp - before.at(i).timestamp);
      const auto busy_us = static_cast<double>(after[i].activeTime - before[i].activeTime);
      shares.functions.push_back(time_us == 0 ? std::nullopt : std::optional{busy_us / time_us});
    }
    shares.total = shares.functions.back().value();
    shares.functions.pop_back();
    return shares;
  }

 private:
  std::unique_ptr<Backend> backend_ = sysfs::open_backend({}).value();
  Device device_{backend_->scan().value().cards.at(0)};
};

}  // namespace zes::test
