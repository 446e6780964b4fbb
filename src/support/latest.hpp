#pragma once

#include <memory>
#include <mutex>

namespace zes {

// The newest of a series of values that threads hand to each other. Its lock covers only the copy
// of a pointer. (ThreadSanitizer does not understand g++ 12's std::atomic<std::shared_ptr>.)
template <typename T>
class Latest {
 public:
  // Null before the first `set`.
  std::shared_ptr<const T> get() const {
    const std::scoped_lock lock{mutex_};
    return value_;
  }

  void set(std::shared_ptr<const T> value) {
    const std::scoped_lock lock{mutex_};
    value_.swap(value);
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const T> value_;
};

}  // namespace zes
