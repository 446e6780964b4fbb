#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "support/temp_dir.hpp"

namespace zes::test {

// Copies of a program, the library and the loader, which anyone can read and only root can write.
// The checkout may be closed to other users.
class Installation {
 public:
  explicit Installation(const std::filesystem::path& program);

  const std::filesystem::path& program() const { return program_; }
  const std::filesystem::path& library() const { return library_; }
  std::filesystem::path lib() const { return library_.parent_path(); }

 private:
  std::filesystem::path install(const std::filesystem::path& file, const char* folder) const;

  TempDir prefix_;
  std::filesystem::path program_;
  std::filesystem::path library_;
};

// The words that run a command as nobody, with one capability ("perfmon") or none.
std::vector<std::string> as_nobody(const std::string& capability = "");

}  // namespace zes::test
