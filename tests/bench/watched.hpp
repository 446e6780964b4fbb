#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <vector>

#include "support/process.hpp"
#include "support/unique_fd.hpp"

namespace zes::bench {

// A monitor under measurement, which writes to a pipe or to a terminal of 200 by 60.
class Watched {
 public:
  Watched(const std::vector<std::string>& argv, const test::Environment& environment,
          bool on_terminal);
  Watched(const Watched&) = delete;
  Watched& operator=(const Watched&) = delete;
  ~Watched();

  // What it writes until `deadline`. Throws if it ends.
  std::string read_until(std::chrono::steady_clock::time_point deadline) const;

  double cpu_ms() const;  // user and system
  double peak_mib() const;

 private:
  UniqueFd output_;
  pid_t pid_ = 0;
};

}  // namespace zes::bench
