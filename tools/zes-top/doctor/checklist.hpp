#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"

namespace zes::top::doctor {

enum class Verdict : std::uint8_t {
  ok,
  note,  // engine data does not depend on it
  odd,   // the kernel does not behave as we read it
  gap,   // it keeps engine data away
};

// Stands for this executable in a command.
inline constexpr std::string_view this_program = "{zes-top}";

struct Check {
  Verdict verdict = Verdict::ok;
  std::string subject;
  std::string finding;
  std::string advice;
  std::string command;  // for a shell
  std::string detail;   // follows `finding`. It may name a user or host, so a capture omits it
};

struct Section {
  std::string title;
  std::vector<Check> checks;

  bool has(Verdict verdict) const;
};

struct Checklist {
  std::vector<Section> sections;
  std::string conclusion;
};

inline Check from_error(Verdict verdict, std::string subject, const Error& error) {
  return {verdict, std::move(subject), error.reason, error.remedy};
}

// Text is wrapped to `width`, but a command stays on one line.
std::string render(const Checklist& list, std::string_view program, std::size_t width);

// For a bug report: without details, and without the paths of this program and of `root`.
std::string render_anonymous(Checklist list, std::string_view root);

// `text` as one word of a shell command.
std::string shell_word(std::string_view text);

}  // namespace zes::top::doctor
