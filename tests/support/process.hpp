#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "support/temp_dir.hpp"

namespace zes::test {

// Changes to the environment; nullopt removes a variable.
using Environment = std::map<std::string, std::optional<std::string>>;

struct Outcome {
  int status = 0;  // the exit code, or 128 plus the signal
  std::string out;
  std::string err;
};

// A child with no input, whose output is kept. It is killed if nobody waited for it.
class Process {
 public:
  // The program is looked up in PATH.
  explicit Process(const std::vector<std::string>& argv, const Environment& environment = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  std::string out_so_far() const;
  Outcome wait();

 private:
  TempDir output_;
  pid_t pid_ = 0;
};

Outcome run(const std::vector<std::string>& argv, const Environment& environment = {});

}  // namespace zes::test
