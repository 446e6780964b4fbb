#pragma once

#include <cstdint>

namespace zes {

// A moment on the processor's cycle counter, which is read in under half the time of a clock.
class CycleStamp {
 public:
  static CycleStamp now() {
    CycleStamp stamp;
    stamp.cycles_ = cycles();
    return stamp;
  }

  // True only within 0.2 ms, as no such counter is slower than 500 MHz. Never true of a stamp that
  // was not taken, or on a processor without one.
  bool is_recent() const { return cycles_ != 0 && cycles() - cycles_ < 100'000; }

 private:
  static std::uint64_t cycles() {
#ifdef __x86_64__
    return __builtin_ia32_rdtsc();
#else
    return 0;
#endif
  }

  std::uint64_t cycles_ = 0;
};

}  // namespace zes
