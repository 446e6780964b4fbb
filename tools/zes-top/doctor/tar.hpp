#pragma once

#include <sys/stat.h>

#include <map>
#include <string>

#include "support/error.hpp"

namespace zes::top::doctor {

// A tree in memory, to be saved as a tar file. Paths are relative, and bring their folders with
// them. No entry has an owner or a time.
class Tar {
 public:
  void add_folder(const std::string& path) { add(path, {S_IFDIR, ""}); }
  void add_file(const std::string& path, std::string text) {
    add(path, {S_IFREG, std::move(text)});
  }
  void add_link(const std::string& path, std::string to) { add(path, {S_IFLNK, std::move(to)}); }

  // Creates `path` whole or not at all, and replaces nothing. It first drops any privileges.
  Result<> save(const std::string& path) const;

 private:
  struct Entry {
    mode_t type = 0;
    std::string content;  // of a link, its target
  };

  void add(const std::string& path, Entry entry);

  // These give 0 or an errno.
  int write_to(int fd) const;
  int write_and_rename(const std::string& path) const;

  std::map<std::string, Entry> entries_;  // a folder sorts before what it holds
};

}  // namespace zes::top::doctor
