#pragma once

#include "support/error.hpp"

namespace zes::sysfs {

// Whether `error_from_errno` made `error` from `code`, for codes that share a cause with others.
inline bool came_from(const Error& error, int code) {
  return error.reason.ends_with(error_from_errno(code, "").reason);
}

}  // namespace zes::sysfs
