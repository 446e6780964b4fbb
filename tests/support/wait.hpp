#pragma once

#include <chrono>
#include <functional>
#include <stdexcept>
#include <thread>

namespace zes::test {

// Throws after a minute.
inline void wait_until(const std::function<bool()>& done) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds{60};
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error{"waited in vain"};
    std::this_thread::sleep_for(std::chrono::milliseconds{5});
  }
}

}  // namespace zes::test
