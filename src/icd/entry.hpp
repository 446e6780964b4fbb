#pragma once

#include <pthread.h>
#include <sys/single_threaded.h>

#include <new>
#include <type_traits>

#include <level_zero/zes_api.h>

#include "icd/handles.hpp"
#include "support/error.hpp"
#include "support/fork.hpp"

// The C boundary. An entry point is an ordinary function that returns Result<>, and
// `Entry<function>::call` goes into the table:
//   - a reference to a handle's object stands for that handle, which must not be null;
//   - any other reference stands for a required pointer, and a pointer for an optional one.
namespace zes::icd {

ze_result_t result_code(Cause cause);

// Logs the reason, which the code cannot carry.
[[gnu::cold]] ze_result_t report(const Error& error);

// The answer to every call in a child that was forked during one.
[[gnu::cold]] ze_result_t report_fork_in_call();

// A thread that is cancelled inside read() or close() would unwind through our locks and abort.
class CancellationOff {
 public:
  CancellationOff() {
    if (may_be_cancelled_) pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_);
  }
  CancellationOff(const CancellationOff&) = delete;
  CancellationOff& operator=(const CancellationOff&) = delete;
  ~CancellationOff() {
    if (may_be_cancelled_) pthread_setcancelstate(before_, nullptr);
  }

 private:
  bool may_be_cancelled_ = __libc_single_threaded == 0;
  int before_ = PTHREAD_CANCEL_ENABLE;
};

// Lets no exception out of `body`, which returns a ze_result_t. Whatever takes a lock or changes
// the library's state must run in here.
template <typename Body>
ze_result_t guarded(Body body) noexcept {
  const CancellationOff cancellation_off;
  if (forked_in_call()) return report_fork_in_call();
  const CallUnderWay call;
  try {
    return body();
  } catch (const std::bad_alloc&) {
    return ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
  } catch (...) {
    return ZE_RESULT_ERROR_UNKNOWN;
  }
}

template <auto Function>
struct Entry;

template <typename... Parameters, Result<> (*Function)(Parameters...)>
struct Entry<Function> {
  template <typename... Arguments>
  static ze_result_t call(Arguments... arguments) {
    for (ze_result_t checked : {check<Parameters>(arguments)...}) {
      if (checked != ZE_RESULT_SUCCESS) return checked;
    }
    return guarded([&] {
      const auto done = Function(convert<Parameters>(arguments)...);
      return done ? ZE_RESULT_SUCCESS : report(done.error());
    });
  }

  // For the calls of a sweep, whose code then lies together.
  template <typename... Arguments>
  [[gnu::hot, gnu::flatten]] static ze_result_t hot_call(Arguments... arguments) {
    return call(arguments...);
  }

 private:
  template <typename Parameter, typename Argument>
  static ze_result_t check([[maybe_unused]] Argument argument) {
    if constexpr (std::is_reference_v<Parameter>) {
      if (argument == nullptr) {
        return Handle<Argument> ? ZE_RESULT_ERROR_INVALID_NULL_HANDLE
                                : ZE_RESULT_ERROR_INVALID_NULL_POINTER;
      }
    }
    return ZE_RESULT_SUCCESS;
  }

  template <typename Parameter, typename Argument>
  static Parameter convert(Argument argument) {
    if constexpr (Handle<Argument>) {
      return from_handle(argument);
    } else if constexpr (std::is_reference_v<Parameter>) {
      return *argument;
    } else {
      return argument;
    }
  }
};

}  // namespace zes::icd
