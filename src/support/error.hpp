#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <tl/expected.hpp>

namespace zes {

// Why a value is missing. The driver turns each cause into one Level Zero result.
enum class Cause : std::uint8_t {
  permission,   // the kernel refused
  lost,         // the device is unbound or removed
  unsupported,  // the kernel, firmware or device has no such value
  exhausted,    // out of file descriptors; worth a retry
  unavailable,  // not there at the moment
  invalid,      // a wrong setting, file or argument
  no_room,      // the caller's array is too short
  failed,       // anything else
};

// Both texts are one line for an operator, in lower case and without a full stop.
struct Error {
  Error() = default;
  Error(Cause why, std::string what, std::string cure = {}, int number = 0)
      : cause{why}, error_number{number}, reason{std::move(what)}, remedy{std::move(cure)} {}

  // In this order a Result takes 80 bytes, which g++ clears with plain stores.
  Cause cause = Cause::failed;
  int error_number = 0;  // the errno, if `error_from_errno` made it
  std::string reason;
  std::string remedy;  // empty when there is none
};

template <typename T = void>
using Result = tl::expected<T, Error>;

// `cold` moves every path that ends in one of these out of the way of the code that succeeds.
[[gnu::cold]] inline tl::unexpected<Error> fail(Error error) {
  return tl::unexpected{std::move(error)};
}

[[gnu::cold]] inline tl::unexpected<Error> fail(Cause cause, std::string reason,
                                                std::string remedy = {}) {
  return fail(Error{cause, std::move(reason), std::move(remedy)});
}

// The error for a system call on `subject` that set errno to `code`.
Error error_from_errno(int code, std::string_view subject);

// "reason; remedy"
std::string describe(const Error& error);

// For a value whose absence needs no reason.
template <typename T>
std::optional<T> if_known(const Result<T>& result) {
  return result ? std::optional{*result} : std::nullopt;
}

}  // namespace zes
