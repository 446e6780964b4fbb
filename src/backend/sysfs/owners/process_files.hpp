#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backend/sysfs/dir.hpp"

namespace zes::sysfs {

// All that is read to tell whose one process is. What is missing or unreadable reads as empty.
class ProcessFiles {
 public:
  ProcessFiles(const Dir& root, std::uint32_t pid)
      : root_{root}, process_{root / "proc" / std::to_string(pid)}, pid_{pid} {}

  std::uint32_t pid() const { return pid_; }

  // Of its folder in /proc.
  std::string own(std::string_view name);
  std::string program_path() const { return process_.link_name("exe").value_or(""); }
  bool has_kvm_open();

  // The host's, also when this runs in a container that has the host's pids.
  std::string of_host(const std::string& path);
  std::vector<std::string> list_of_host(const std::string& path);

  // Under the process's own root, which is hostile: only the start of a regular file is read, and
  // no link leads out of that root.
  std::string inside(const std::string& path, std::size_t max_bytes = 256);

  // Fails if a read lacked a descriptor, since the answer is then not to be trusted.
  const Result<>& status() const { return status_; }

 private:
  template <typename T>
  T or_empty(Result<T> value);

  Dir root_;
  Dir process_;
  std::uint32_t pid_;
  Result<> status_;
};

}  // namespace zes::sysfs
