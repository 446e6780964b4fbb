#pragma once

#include <array>
#include <optional>

#include "zes-top/billing/bookkeeper.hpp"
#include "zes-top/history/folder.hpp"

// The cache in a history's folder .sums: what each file adds up to.
namespace zes::top {

// Sums up the snapshots of one file, by owners and by clients.
class Digester {
 public:
  // Whether it could stand next in the same file.
  bool fits(const Snapshot& snapshot) const;

  void add(const SharedSnapshot& snapshot);

  const SharedSnapshot& first() const { return first_; }
  const SharedSnapshot& last() const { return last_; }

  // `key` stands for the contents that were summed up, if `file` may have grown since. A cache that
  // cannot be written is no error.
  void save(const Path& file, const std::string& key = {}) const;

 private:
  std::array<Bookkeeper, 2> books_{Bookkeeper{Billed::owners}, Bookkeeper{Billed::clients}};
  SharedSnapshot first_;
  SharedSnapshot last_;
};

// None if the cache is missing, damaged, or of other contents than `file` has now.
std::optional<Digest> load_digest(const Path& file, Billed billed);

// Reads `file` to make its cache anew, unless it is damaged or not as a history's writer makes
// them.
void rebuild_digest(const Path& file);

Path digest_path(const Path& file);

}  // namespace zes::top
