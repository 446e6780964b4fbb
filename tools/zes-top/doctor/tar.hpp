#pragma once

#include <map>
#include <string>

#include "support/error.hpp"

namespace zes::top::doctor {

// A tree in memory, to be saved as a POSIX ustar archive. Paths are relative, and bring their
// folders with them. No entry has an owner or a time.
class Tar {
 public:
  void add_folder(const std::string& path) { add(path, {'5', ""}); }
  void add_file(const std::string& path, std::string text) { add(path, {'0', std::move(text)}); }
  void add_link(const std::string& path, std::string to) { add(path, {'2', std::move(to)}); }

  // Fails if a name is too long for the format.
  Result<std::string> bytes() const;

 private:
  struct Entry {
    char type = 0;
    std::string content;  // of a link, its target
  };

  void add(const std::string& path, Entry entry);

  std::map<std::string, Entry> entries_;  // a folder sorts before what it holds
};

}  // namespace zes::top::doctor
