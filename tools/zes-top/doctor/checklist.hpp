#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "backend/sysfs/check.hpp"

namespace zes::top::doctor {

using sysfs::Check;
using sysfs::from_error;
using sysfs::this_program;
using sysfs::Verdict;

struct Section {
  std::string title;
  std::vector<Check> checks;

  bool has(Verdict verdict) const;
};

struct Checklist {
  std::vector<Section> sections;
  std::string conclusion;
};

// Text is wrapped to `width`, but a command stays on one line.
std::string render(const Checklist& list, std::string_view program, std::size_t width);

// For a bug report: without details, and without the paths of this program and of `root`.
std::string render_anonymous(Checklist list, std::string_view root);

// `text` as one word of a shell command.
std::string shell_word(std::string_view text);

}  // namespace zes::top::doctor
