#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>

#include "support/error.hpp"

namespace zes::icd::overlay {

// Our engine and VF handles under the overlay. They are slots of one array, so the address alone
// tells them from the vendor's, which we must not read.
class HandlePool {
 public:
  // Always the same handle for the same object.
  Result<void*> handle_for(const void* object) {
    const std::scoped_lock lock{mutex_};
    if (const auto known = handles_.find(object); known != handles_.end()) return known->second;
    if (handles_.size() == capacity) return fail(Cause::exhausted, "the overlay is out of handles");
    auto& slot = slots_[handles_.size()];
    slot = const_cast<void*>(object);
    return handles_[object] = &slot;
  }

  // Null for a handle that is not ours. Takes no lock: a slot is written once, before it is known.
  void* object_of(const void* handle) const {
    const auto offset =
        reinterpret_cast<std::uintptr_t>(handle) - reinterpret_cast<std::uintptr_t>(slots_);
    return offset < sizeof slots_ ? slots_[offset / sizeof(void*)] : nullptr;
  }

 private:
  static constexpr std::size_t capacity = 1 << 16;

  std::mutex mutex_;
  std::map<const void*, void*> handles_;
  void* slots_[capacity];  // left uninitialised, so that unused pages cost nothing
};

}  // namespace zes::icd::overlay
