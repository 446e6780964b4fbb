#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "backend/backend.hpp"
#include "backend/sysfs/dir.hpp"

namespace zes::sysfs {

// Who the process with one pid is. It is kept, so that a long command line is read only once.
class ProcessIdentity {
 public:
  ProcessIdentity(Dir proc, std::uint32_t pid) : proc_{std::move(proc)}, pid_{pid} {}

  // Reads anew if the pid has passed to another process, or the process runs another program.
  Result<> refresh();

  // For one system call. It may be false although the pid has not passed on.
  bool is_same_process() const;

  const Holder& holder() const { return holder_; }

  // As a VM, or else as a process.
  const Owner& self() const { return self_; }

  // The pod or container around it, unless it is a VM; or else the process itself.
  const Owner& container_or_self() const { return container_ ? *container_ : self_; }

 private:
  // procfs makes new inodes for each process, and an exec sets the name.
  struct Stamp {
    std::uint64_t inode = 0;
    std::int64_t changed_s = 0;
    std::int64_t changed_ns = 0;
    std::string comm;

    bool operator==(const Stamp&) const = default;
  };

  Result<> read(const Dir& process, Stamp stamp);

  Dir proc_;
  std::uint32_t pid_;
  std::optional<Stamp> stamp_;
  Holder holder_;
  Owner self_;
  std::optional<Owner> container_;
};

}  // namespace zes::sysfs
