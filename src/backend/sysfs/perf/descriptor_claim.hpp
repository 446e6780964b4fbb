#pragma once

#include <cstddef>
#include <string_view>

#include "support/error.hpp"

namespace zes::sysfs {

// The right to open some descriptors, which still leaves the host program some of its own.
// Cards that open counters at the same time see each other's claims.
class DescriptorClaim {
 public:
  static constexpr std::size_t left_for_host = 48;

  explicit DescriptorClaim(std::size_t count);
  DescriptorClaim(const DescriptorClaim&) = delete;
  DescriptorClaim& operator=(const DescriptorClaim&) = delete;
  ~DescriptorClaim();

  // Whether they fit, or else `exhausted`. It opens nothing. `purpose` is a plural, for the error.
  Result<> check(std::string_view purpose) const;

  // Says that `count` of them are open now.
  void use(std::size_t count);

 private:
  std::size_t count_;
};

}  // namespace zes::sysfs
