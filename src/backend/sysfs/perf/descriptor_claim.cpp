#include "backend/sysfs/perf/descriptor_claim.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <climits>

#include <fmt/core.h>

namespace zes::sysfs {
namespace {

constinit std::atomic<std::size_t> claimed_descriptors{0};

// Stops at `enough`. It starts from the top, where the free ones are, so the cost does not grow
// with the limit. Listing /proc/self/fd would itself take a descriptor.
std::size_t count_free_descriptors(int limit, std::size_t enough) {
  std::size_t count = 0;
  for (int fd = limit - 1; fd >= 0 && count < enough; --fd) {
    if (::fcntl(fd, F_GETFD) < 0) ++count;
  }
  return count;
}

}  // namespace

DescriptorClaim::DescriptorClaim(std::size_t count) : count_{count} {
  claimed_descriptors += count;
}

DescriptorClaim::~DescriptorClaim() { claimed_descriptors -= count_; }

void DescriptorClaim::use(std::size_t count) {
  count_ -= count;
  claimed_descriptors -= count;
}

Result<> DescriptorClaim::check(std::string_view purpose) const {
  rlimit limits{};
  if (::getrlimit(RLIMIT_NOFILE, &limits) != 0) return {};  // the kernel will tell
  const auto limit = static_cast<int>(std::min<rlim_t>(limits.rlim_cur, INT_MAX));
  const auto wanted = claimed_descriptors + left_for_host;
  const auto available = count_free_descriptors(limit, wanted);
  if (available == wanted) return {};
  return fail(Cause::exhausted,
              fmt::format("{} need {} descriptors and leave {} to the program, but {} are free "
                          "under the limit of {}",
                          purpose, count_, left_for_host, available, limit),
              fmt::format("raise the descriptor limit (ulimit -n, LimitNOFILE=) to {}",
                          std::bit_ceil(limit + wanted - available)));
}

}  // namespace zes::sysfs
