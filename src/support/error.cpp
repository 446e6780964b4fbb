#include "support/error.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/core.h>

namespace zes {

Error error_from_errno(int code, std::string_view subject) {
  auto reason = fmt::format("{}: {}", subject, std::generic_category().message(code));
  switch (code) {
    case EACCES:
    case EPERM: return {Cause::permission, std::move(reason)};
    case ENODEV: return {Cause::lost, std::move(reason)};
    case ENOENT:
    case EOPNOTSUPP: return {Cause::unsupported, std::move(reason)};
    case EMFILE:
    case ENFILE:
      return {Cause::exhausted, std::move(reason), "raise the descriptor limit (ulimit -n)"};
    default: return {Cause::failed, std::move(reason)};
  }
}

std::string describe(const Error& error) {
  return error.remedy.empty() ? error.reason : fmt::format("{}; {}", error.reason, error.remedy);
}

}  // namespace zes
