#pragma once

#include <atomic>
#include <cstdint>

namespace zes::mock {

// Names a stream or a job: a serial number, and the index of its card in the low bits.
using Handle = std::uint64_t;

inline constexpr int handle_card_bits = 16;

// The process has one series, so no handle of a closed backend or of the wrong kind is ever found.
inline Handle new_handle(std::size_t card) {
  static std::atomic<std::uint64_t> serial = 0;
  return ++serial << handle_card_bits | card;
}

inline std::size_t card_of(Handle handle) { return handle % (Handle{1} << handle_card_bits); }

}  // namespace zes::mock
