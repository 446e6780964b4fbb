#pragma once

#include <map>
#include <string>
#include <vector>

#include "unit/sysfs/fake_tree.hpp"

namespace zes::test {

// What came of asking a fresh backend for every value.
struct Survey {
  std::size_t cards = 0;
  std::vector<std::string> missing;  // the values that failed: "xe energy"
  int failures_without_reason = 0;
};

// A host with an xe and an i915 card, and with every kind of file that the backend reads.
class WholeMachine {
 public:
  static constexpr std::size_t card_count = 2;

  WholeMachine();

  const FakeTree& tree() const { return tree_; }
  const std::vector<std::string>& files() const { return files_; }
  const std::string& content(const std::string& file) const { return contents_.at(file); }

  // Puts a file back as it was, whatever has taken its place.
  void mend(const std::string& file) const;

  // `perf_error` is the errno with which perf refuses, or 0.
  Survey survey(int perf_error = 0) const;

 private:
  FakeTree tree_;
  std::vector<std::string> files_;
  std::map<std::string, std::string> contents_;
};

}  // namespace zes::test
