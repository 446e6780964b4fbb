#pragma once

#include <cstdint>

#include <level_zero/zes_api.h>

// Answers for what we do not implement. A null entry would not do: the loader turns that into
// different errors, depending on how many drivers it has.
namespace zes::icd {

template <typename FirstHandle, typename... Rest>
ze_result_t answer_unsupported(FirstHandle handle, Rest... /*rest*/) {
  return handle == nullptr ? ZE_RESULT_ERROR_INVALID_NULL_HANDLE
                           : ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

template <typename Element>
ze_result_t answer_none(zes_device_handle_t device, std::uint32_t* count, Element* /*array*/) {
  if (device == nullptr) return ZE_RESULT_ERROR_INVALID_NULL_HANDLE;
  if (count == nullptr) return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
  *count = 0;
  return ZE_RESULT_SUCCESS;
}

template <typename... Entries>
void unsupported(Entries&... entries) {
  ((entries = answer_unsupported), ...);
}

template <typename... Entries>
void enumerates_none(Entries&... entries) {
  ((entries = answer_none), ...);
}

}  // namespace zes::icd
