#include "support/log.hpp"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <cstdio>
#include <memory>
#include <string>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "support/text.hpp"

namespace zes::log {
namespace {

constinit std::atomic<bool> warnings_on{false};

// Never destroyed: a program's atexit handlers run after our static destructors.
spdlog::logger& logger() {
  static auto* const instance = [] {
    auto* made = new spdlog::logger{"zes-shim", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
    made->set_pattern("%n: %l: %v");
    made->set_level(spdlog::level::err);
    return made;
  }();
  return *instance;
}

void write(spdlog::level::level_enum level, std::string_view message) {
  if (logger().should_log(level)) logger().log(level, printable(message));
}

}  // namespace

Result<> set_level(std::string_view name) {
  if (name.empty()) return {};
  std::string lower{name};
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  // spdlog reads any unknown name as "off".
  const auto level = spdlog::level::from_str(lower);
  if (level == spdlog::level::off && lower != "off") {
    return fail(Cause::invalid, fmt::format("ZES_SHIM_LOG: unknown level '{}'", name),
                "use trace, debug, info, warn, error, critical or off");
  }
  logger().set_level(level);
  warnings_on = level <= spdlog::level::warn;
  return {};
}

void error(std::string_view message) { write(spdlog::level::err, message); }
void warn(std::string_view message) { write(spdlog::level::warn, message); }
void info(std::string_view message) { write(spdlog::level::info, message); }
void debug(std::string_view message) { write(spdlog::level::debug, message); }

// The C library frees the lock of stderr in a child.
void warn_without_lock(const char* reason, const char* remedy) noexcept {
  if (warnings_on) std::fprintf(stderr, "zes-shim: warning: %s; %s\n", reason, remedy);
}

}  // namespace zes::log
