#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "support/error.hpp"

// One line of `zes-top doctor`. It is here because each kernel driver brings checks of its own.
namespace zes::sysfs {

enum class Verdict : std::uint8_t {
  ok,
  note,  // engine data does not depend on it
  odd,   // the kernel does not behave as we read it
  gap,   // engine data is missing because of it
};

enum class Upgrade : std::uint8_t { none, kernel, firmware };

// Stands for zes-top's path in a command.
inline constexpr std::string_view this_program = "{zes-top}";

struct Check {
  Verdict verdict = Verdict::ok;
  std::string subject;
  std::string finding;
  std::string advice;
  std::string command;  // for a shell
  std::string detail;   // follows `finding`. It may name a user or host, so a capture omits it
  Upgrade upgrade = Upgrade::none;  // the doctor makes it the distribution's `command`
};

inline Check from_error(Verdict verdict, std::string subject, const Error& error) {
  return {verdict, std::move(subject), error.reason, error.remedy};
}

}  // namespace zes::sysfs
