#include "backend/sysfs/perf/perf_counters.hpp"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <climits>
#include <utility>

#include <fmt/core.h>

#include "backend/sysfs/perf/perf_rights.hpp"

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

Result<PerfCounters> PerfCounters::open(const Host& host, std::string pmu_name,
                                        std::span<const PerfEvent> events, std::size_t per_engine) {
  const auto run = std::clamp<std::size_t>(per_engine, 1, max_group_size);
  const auto group_size = max_group_size / run * run;

  DescriptorClaim claim{events.size()};
  if (auto fits = claim.check("the perf counters of " + pmu_name); !fits) return fail(fits.error());

  PerfCounters counters{host, std::move(pmu_name)};
  counters.size_ = events.size();
  while (!events.empty()) {
    const auto group = events.first(std::min(group_size, events.size()));
    if (auto added = counters.add_group(group); !added) return fail(added.error());
    claim.use(group.size());
    events = events.subspan(group.size());
  }
  return counters;
}

Result<> PerfCounters::add_group(std::span<const PerfEvent> events) {
  auto leader = open_event(events.front(), UniqueFd{});
  if (!leader) return fail(leader.error());

  Group group{.leader = std::move(*leader)};
  group.members.reserve(events.size() - 1);
  for (const auto& event : events.subspan(1)) {
    auto member = open_event(event, group.leader);
    if (!member) return fail(member.error());
    group.members.push_back(std::move(*member));
  }
  if (host_.syscalls->ioctl(group.leader.get(), PERF_EVENT_IOC_ENABLE, nullptr) != 0) {
    return fail(failure(errno, "start"));
  }
  groups_.push_back(std::move(group));
  return {};
}

Result<UniqueFd> PerfCounters::open_event(const PerfEvent& event, const UniqueFd& leader) const {
  perf_event_attr attr{};
  attr.size = sizeof attr;
  attr.type = event.type;
  attr.config = event.config[0];
  attr.config1 = event.config[1];
  attr.config2 = event.config[2];
  attr.read_format = PERF_FORMAT_GROUP;
  // Joining a running group stops and restarts all of it, which makes opening quadratic.
  attr.disabled = !leader;

  UniqueFd fd{
      host_.syscalls->perf_event_open(attr, -1, event.cpu, leader.get(), PERF_FLAG_FD_CLOEXEC)};
  if (!fd) return fail(failure(errno, "open"));
  return fd;
}

[[gnu::hot]] Result<> PerfCounters::read(std::span<std::uint64_t> values) const {
  std::array<std::uint64_t, 1 + max_group_size> reply;  // the count, then the values
  for (const auto& group : groups_) {
    const auto count = 1 + group.members.size();
    const auto wanted_bytes = (1 + count) * sizeof reply[0];
    const auto bytes = host_.syscalls->read(group.leader.get(), reply.data(), wanted_bytes);
    if (bytes < 0) return fail(failure(errno, "read"));
    // Newer kernels dissolve the groups of a PMU that goes away, and still answer for the leader.
    if (std::cmp_not_equal(bytes, wanted_bytes) || reply[0] != count) {
      return fail(Cause::lost, fmt::format("the kernel withdrew the counters of {}", pmu_name_));
    }
    std::copy_n(&reply[1], count, values.begin());
    values = values.subspan(count);
  }
  return {};
}

Error PerfCounters::failure(int code, std::string_view action) const {
  auto error =
      error_from_errno(code, fmt::format("cannot {} the perf counters of {}", action, pmu_name_));
  if (error.cause == Cause::permission) error.remedy = perf_rights_remedy(host_.root, code);
  if (error.cause == Cause::exhausted) error.remedy += fmt::format(": they take {}", size_);
  if (code == ENOSYS) {
    error.cause = Cause::unsupported;
    error.remedy = "use a kernel or sandbox that has perf_event_open";
  }
  return error;
}

}  // namespace zes::sysfs
