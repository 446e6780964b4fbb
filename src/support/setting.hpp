#pragma once

#include <cstdlib>
#include <string>

namespace zes {

// An environment variable, or `fallback` if it is unset or empty, or the program is setuid.
inline std::string setting(const char* name, const char* fallback = "") {
  const char* value = ::secure_getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

}  // namespace zes
