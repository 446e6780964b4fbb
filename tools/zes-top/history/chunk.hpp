#pragma once

#include "zes-top/history/compression.hpp"
#include "zes-top/history/digests.hpp"

namespace zes::top {

// A file of a history in the making: packed as one frame, and summed up.
class Chunk {
 public:
  bool is_empty() const { return !digester_.first(); }
  const Digester& contents() const { return digester_; }
  std::string name() const;

  // A seek unpacks a file from its start, so none holds much.
  bool fits(const Snapshot& snapshot) const {
    return text_bytes_ < std::size_t{32} << 20U && digester_.fits(snapshot);
  }

  void add(const SharedSnapshot& snapshot, std::string_view line) {
    digester_.add(snapshot);
    packer_.add(line);
    text_bytes_ += line.size();
  }

  // Writes it and its cache, and is then empty. The file's own time is that of its last snapshot.
  Result<> seal(const Path& folder);

 private:
  Digester digester_;
  Compressor packer_{Compressor::Effort::usual};
  SharedSnapshot sealed_;  // the last of the file before
  std::size_t text_bytes_ = 0;
};

}  // namespace zes::top
