#pragma once

#include <string_view>

#include "support/error.hpp"

// The library's private logger, which writes to stderr. It is safe in an atexit handler.
namespace zes::log {

// Takes a spdlog level. Until then, and for an empty name, only `error` is written.
Result<> set_level(std::string_view name);

// Reserved for a wrong setting: the one line that a program gets without asking.
void error(std::string_view message);
void warn(std::string_view message);
void info(std::string_view message);
void debug(std::string_view message);

// For a child in which the logger may be locked for good. The texts must be our own.
void warn_without_lock(const char* reason, const char* remedy) noexcept;

}  // namespace zes::log
