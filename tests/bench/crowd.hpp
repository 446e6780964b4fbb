#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "support/temp_dir.hpp"

namespace zes::bench {

// Throws unless `result` of a system call is 0 or more.
int checked(int result, const std::string& what);

// Real processes that sleep with files open. The caller is pid 1 of a private pid and mount
// namespace, so they all end with it. It gets a /dev of its own.
class Crowd {
 public:
  static constexpr unsigned files_each = 25;
  // Under this name, the calling program must do nothing but wait.
  static constexpr const char* vm_program = "qemu-system-x86_64";

  Crowd();

  void grow(unsigned processes);
  // One of those ends, and another starts.
  void replace_one();

  pid_t start_process(const std::string& name) const;
  void start_vm(const std::string& name, unsigned vfio_group) const;

  // Has a process open a render node, with the fdinfo that `driver` would give.
  void make_client(pid_t process, unsigned card, const std::string& driver,
                   const std::string& address) const;

 private:
  void open_files() const;

  test::TempDir files_;
  std::vector<pid_t> members_;
  std::size_t replaced_ = 0;
};

}  // namespace zes::bench
