#include "support/error.hpp"

#include <cerrno>
#include <system_error>

#include <fmt/core.h>

namespace zes {

Error error_from_errno(int code, std::string_view subject) {
  const auto with = [&](Cause cause, const char* remedy = "") {
    return Error{cause, fmt::format("{}: {}", subject, std::generic_category().message(code)),
                 remedy, code};
  };
  switch (code) {
    case EACCES:
    case EPERM: return with(Cause::permission);
    case ENODEV: return with(Cause::lost);
    case ENOENT:
    case EOPNOTSUPP: return with(Cause::unsupported);
    case EMFILE:
    case ENFILE: return with(Cause::exhausted, "raise the descriptor limit (ulimit -n)");
    default: return with(Cause::failed);
  }
}

std::string describe(const Error& error) {
  return error.remedy.empty() ? error.reason : fmt::format("{}; {}", error.reason, error.remedy);
}

}  // namespace zes
