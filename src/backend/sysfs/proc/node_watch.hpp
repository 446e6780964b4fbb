#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "backend/sysfs/proc/proc_dir.hpp"
#include "support/clock.hpp"
#include "support/fork.hpp"

namespace zes::sysfs {

// Hears through inotify when a node in /dev/dri or /dev/vfio is opened or closed: the host's, and
// the copies that containers and libvirt's VMs have. An event names no process.
class NodeWatch {
 public:
  // Without the queries of this library, which open a node for reading and close it at once.
  struct News {
    int opens = 0;
    int closes = 0;
    bool is_incomplete = false;  // the queue ran over, or there are nodes that are not watched yet
  };

  explicit NodeWatch(Dir root);

  // False if the kernel has refused anything, and in a forked child.
  bool works() const { return static_cast<bool>(queue_); }

  News drain();

  // Watches the nodes of the process's mount namespace, and tells whether they were watched
  // already. One that is known costs a system call or two.
  bool add_namespace(const ProcDir& proc, std::uint32_t pid, Time now);

  // Watches a node wherever it is. `path` is a link in /proc.
  void add_open_node(const std::string& path);

  // Takes in the folders and nodes that were made since they were last listed, if any.
  void add_new_nodes(const ProcDir& proc);

 private:
  struct Namespace {
    std::uint32_t pid = 0;  // of a process in it
    Time first_seen;
  };

  void add_host();
  void add_root(const UniqueFd& root);
  void add_folder(const Dir& folder, std::string_view name);
  void add(const std::string& path, std::uint32_t events);
  void forget_ended(const ProcDir& proc);

  Dir root_;
  OwnFd queue_;
  std::map<std::string, Namespace> namespaces_;
  std::size_t lasting_namespaces_ = 0;  // how many were left when the ended ones last went
  bool has_new_nodes_ = false;
};

}  // namespace zes::sysfs
