#include "unit/sysfs/fake_kernel.hpp"

#include <drm/xe_drm.h>
#include <linux/perf_event.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace zes::test {
namespace {

int refuse(int code) {
  errno = code;
  return -1;
}

template <typename Item>
int answer(drm_xe_device_query& query, const std::vector<Item>& items, std::uint32_t overcount) {
  const std::array<std::uint32_t, 2> header{static_cast<std::uint32_t>(items.size()) + overcount};
  const auto size = static_cast<std::uint32_t>(sizeof header + items.size() * sizeof(Item));
  if (query.size == 0) {
    query.size = size;
    return 0;
  }
  if (query.size != size) return refuse(EINVAL);
  auto* out = reinterpret_cast<char*>(query.data);
  std::memcpy(out, header.data(), sizeof header);
  std::ranges::copy(items, reinterpret_cast<Item*>(out + sizeof header));
  return 0;
}

}  // namespace

void FakeKernel::set_active_ticks(const FakeCard& card, FakeEngine engine, unsigned function,
                                  std::uint64_t ticks) {
  const auto config = std::uint64_t{engine.gt} << 60U | std::uint64_t{function} << 44U |
                      std::uint64_t{engine.engine_class} << 20U |
                      std::uint64_t{engine.instance} << 12U | 2U;
  ticks_[{card.pmu_type(), config}] = ticks;
}

int FakeKernel::perf_event_open(const perf_event_attr& attr, pid_t pid, int cpu, int group_fd,
                                unsigned long flags) {
  ++calls;
  if (open_error != 0 && opens_before_error == 0) return refuse(open_error);
  if (open_error != 0) --opens_before_error;
  if (pid != -1 || cpu < 0 || attr.read_format != PERF_FORMAT_GROUP) return refuse(EINVAL);

  const int fd = ::eventfd(0, (flags & PERF_FLAG_FD_CLOEXEC) != 0 ? EFD_CLOEXEC : 0);
  if (fd < 0) return -1;
  if (group_fd < 0) {
    group_of_leader_[fd] = groups.size();
    groups.push_back({.enabled = attr.disabled == 0});
  }
  auto& group = groups[group_of_leader_.at(group_fd < 0 ? fd : group_fd)];
  if (group_fd >= 0 && group.enabled) group.joined_while_enabled = true;
  // A member that is opened disabled never counts.
  const bool counts = group_fd < 0 || attr.disabled == 0;
  group.events.push_back({counts ? attr.type : 0, {attr.config, attr.config1, attr.config2}, cpu});
  return fd;
}

int FakeKernel::ioctl(int fd, unsigned long request, void* argument) {
  ++calls;
  if (request == DRM_IOCTL_XE_DEVICE_QUERY) return query(fd, argument);
  if (request != PERF_EVENT_IOC_ENABLE) return refuse(ENOTTY);
  if (enable_error != 0) return refuse(enable_error);
  groups[group_of_leader_.at(fd)].enabled = true;
  return 0;
}

ssize_t FakeKernel::read(int fd, void* buffer, std::size_t bytes) {
  ++calls;
  if (read_error != 0) return refuse(read_error);
  const auto& group = groups[group_of_leader_.at(fd)];
  const auto count = dissolved || group.dissolved ? 1 : group.events.size();
  const auto size = (1 + count) * sizeof(std::uint64_t);
  if (bytes < size) return refuse(ENOSPC);

  auto* out = static_cast<std::uint64_t*>(buffer);
  out[0] = count;
  for (std::size_t i = 0; i < count; ++i) {
    const auto found = ticks_.find({group.events[i].type, group.events[i].config[0]});
    out[1 + i] = group.enabled && found != ticks_.end() ? found->second : 0;
  }
  return static_cast<ssize_t>(size);
}

int FakeKernel::query(int fd, void* argument) const {
  if (query_error != 0) return refuse(query_error);
  const auto node = std::filesystem::read_symlink("/proc/self/fd/" + std::to_string(fd)).string();
  const auto card = std::ranges::find_if(
      cards, [&](const FakeCard& each) { return node.ends_with(each.render_node()); });
  if (card == cards.end()) return refuse(ENOTTY);

  auto& request = *static_cast<drm_xe_device_query*>(argument);
  if (request.query == DRM_XE_DEVICE_QUERY_GT_LIST) {
    std::vector<drm_xe_gt> gts(card->gts.size());
    std::ranges::transform(card->gts, gts.begin(), [](FakeGt gt) {
      return drm_xe_gt{.tile_id = gt.tile, .gt_id = gt.id, .reference_clock = gt.clock_hz};
    });
    return answer(request, gts, query_overcount);
  }
  if (request.query == DRM_XE_DEVICE_QUERY_ENGINES) {
    std::vector<drm_xe_engine> engines(card->engines.size());
    std::ranges::transform(card->engines, engines.begin(), [](FakeEngine engine) {
      return drm_xe_engine{.instance = {engine.engine_class, engine.instance, engine.gt}};
    });
    return answer(request, engines, query_overcount);
  }
  return refuse(EINVAL);
}

std::size_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {});
}

NoDescriptorsLeft::NoDescriptorsLeft() {
  ::getrlimit(RLIMIT_NOFILE, &before_);
  const rlimit none{.rlim_cur = 0, .rlim_max = before_.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &none);
}

NoDescriptorsLeft::~NoDescriptorsLeft() { ::setrlimit(RLIMIT_NOFILE, &before_); }

}  // namespace zes::test
