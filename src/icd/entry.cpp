#include "icd/entry.hpp"

#include "support/log.hpp"

namespace zes::icd {

ze_result_t result_code(Cause cause) {
  switch (cause) {
    case Cause::permission: return ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS;
    case Cause::lost: return ZE_RESULT_ERROR_DEVICE_LOST;
    case Cause::unsupported: return ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
    case Cause::exhausted: return ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE;
    case Cause::unavailable: return ZE_RESULT_ERROR_NOT_AVAILABLE;
    case Cause::invalid: return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    case Cause::no_room: return ZE_RESULT_ERROR_INVALID_SIZE;
    case Cause::failed: break;
  }
  return ZE_RESULT_ERROR_UNKNOWN;
}

ze_result_t report(const Error& error) {
  log::warn(describe(error));
  return result_code(error.cause);
}

ze_result_t report_fork_in_call() {
  log::warn_without_lock(forked_in_call_reason, forked_in_call_remedy);
  return ZE_RESULT_ERROR_UNINITIALIZED;
}

}  // namespace zes::icd
