#pragma once

#include <vector>

#include "zes-top/billing/bookkeeper.hpp"
#include "zes-top/history/folder.hpp"
#include "zes-top/source/recording_source.hpp"

namespace zes::top {

// Brings recordings and histories to a bookkeeper, through their caches where that gives the same.
// It warns of damage on stderr.
struct BookReader {
  Bookkeeper& books;
  Billed billed = Billed::owners;
  const OwnerMap* owners = nullptr;  // caches know nothing of it
  CardFilter filter{std::nullopt};

  Result<> read(const std::vector<std::string>& paths, Window window = {});

 private:
  bool read_cached(const Path& file);
  Result<> read_lines(const Path& file);
};

}  // namespace zes::top
