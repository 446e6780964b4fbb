#pragma once

#include <fstream>
#include <string>

#include "sweeper.hpp"

namespace zes::bench {

// getrusage would count the program that ran before exec too.
inline long peak_resident_kib() {
  std::ifstream status{"/proc/self/status"};
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  long kib = 0;
  require(static_cast<bool>(status >> kib), "/proc/self/status has no VmHWM");
  return kib;
}

}  // namespace zes::bench
