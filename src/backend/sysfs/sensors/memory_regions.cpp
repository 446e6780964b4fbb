#include "backend/sysfs/sensors/memory_regions.hpp"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

namespace zes::sysfs {
namespace {

std::vector<MemoryRegion> own_regions(std::vector<MemoryRegion> regions) {
  const auto on_device = [](const MemoryRegion& region) { return region.facts.on_device; };
  if (std::ranges::any_of(regions, on_device)) std::erase_if(regions, std::not_fn(on_device));
  return regions;
}

Result<std::uint64_t> used_bytes_of(const std::vector<MemoryRegion>& regions, std::size_t index,
                                    const PciAddress& address) {
  if (index >= regions.size()) {
    return fail(Cause::unavailable, fmt::format("{} has lost a memory region", address.str()));
  }
  const auto used = regions[index].used_bytes;
  if (!used) {
    return fail(Cause::unsupported,
                fmt::format("the driver does not track the system memory of {}", address.str()));
  }
  // A driver always has buffers of its own there. i915, and xe in older kernels, answer "none
  // used" to a caller without the right to know.
  if (*used > 0) return *used;
  return fail(Cause::permission,
              fmt::format("the kernel hides the memory use of {}", address.str()),
              "run with CAP_PERFMON");
}

}  // namespace

Result<std::vector<MemorySensor>> find_memories(const Host& host, const PciFunction& function,
                                                RegionQuery* query) {
  const auto ask = [=] { return query(host, function).map(own_regions); };
  const auto regions = ask();
  if (!regions) return fail(regions.error());

  std::vector<MemorySensor> memories;
  for (std::uint32_t index = 0; index < regions->size(); ++index) {
    const auto& facts = (*regions)[index].facts;
    const auto read = [ask, index, address = function.address()] {
      return ask().and_then(
          [&](const auto& found) { return used_bytes_of(found, index, address); });
    };
    memories.push_back({facts.on_device ? std::optional{index} : std::nullopt, facts, read});
  }
  if (!memories.empty()) return memories;
  return fail(Cause::unsupported,
              fmt::format("the driver lists no memory for {}", function.address().str()));
}

}  // namespace zes::sysfs
