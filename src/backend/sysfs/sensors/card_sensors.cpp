#include "backend/sysfs/sensors/card_sensors.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "backend/sysfs/gpu_kind.hpp"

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

// The VRAM of each tile, or system memory for a card that has none.
SensorList<MemoryKind> find_memories(const Host& host, const PciFunction& function,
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

SensorList<BarKind> find_bars(const PciFunction& function) {
  return function.bars().map([&](const auto& found) {
    std::vector<Sensor<BarKind>> bars;
    for (const auto& bar : found) {
      // A rebind can move or resize it.
      const auto read = [function, index = bar.first] {
        return function.bars().map([&](auto now) { return now[index]; });
      };
      bars.push_back({.facts = {bar.first}, .read = read, .wakes = false});
    }
    return bars;
  });
}

}  // namespace

Sensors make_sensors(const Host& host, const PciFunction& function, const CardInfo& card,
                     const SensorLayout& layout) {
  // A VF in a guest lacks these sensors under every kernel, so an upgrade is no remedy there.
  const auto unless_vf = [=](auto found) -> decltype(found) {
    if (found || found.error().cause != Cause::unsupported || !is_guest_vf(host.root, function)) {
      return found;
    }
    return fail(Cause::unsupported, found.error().reason + guest_vf_clause,
                "measure it on the host");
  };
  Sensors sensors;
  sensors.clocks = [=] { return unless_vf(find_clocks(function, card, layout)); };
  sensors.memories = [=] { return find_memories(host, function, layout.query_regions); };
  sensors.energy_meters = [=] {
    auto found = find_energy_meters(function, card, layout);
    const bool has_none = !found && found.error().cause == Cause::unsupported;
    return unless_vf(has_none && card.integrated ? find_graphics_meter(host) : found);
  };
  for (const auto& kind : plain_kinds) {
    sensors[kind] = [=] { return unless_vf(find_plain_sensors(function, kind, layout)); };
  }
  sensors[limit_kind] = [=] { return unless_vf(find_power_limits(function, layout)); };
  sensors[range_kind] = [=] { return unless_vf(find_clock_ranges(function, card, layout)); };
  sensors[scheduler_kind] = [=] { return find_schedulers(function, card, layout); };
  sensors[bar_kind] = [=] { return find_bars(function); };
  sensors[link_kind] = [=] {
    if (card.integrated)
      return the_one(
          link_kind, [] { return PciLink{}; }, /*wakes=*/false);
    const KeptFiles end{[=] { return function.link_end(); }};
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): std::function owns the copy.
    return the_one(link_kind, [end] { return read_current_link(end); });
  };
  sensors[health_kind] = [=, is_wedged = layout.is_wedged] {
    return the_one(health_kind, [=] {
      return open_render_node(host, function).map([&](const auto& node) {
        return Health{is_wedged(node)};
      });
    });
  };
  return sensors;
}

Result<std::vector<std::uint32_t>> numbered_entries(const Dir& dir, std::string_view prefix) {
  return unless_unreadable(dir.list(), {}).map([&](const std::vector<std::string>& names) {
    std::vector<std::uint32_t> numbers;
    for (const std::string_view name : names) {
      if (!name.starts_with(prefix)) continue;
      const auto number = parse_number<std::uint32_t>(name.substr(prefix.size()));
      if (number) numbers.push_back(*number);
    }
    std::ranges::sort(numbers);
    return numbers;
  });
}

}  // namespace zes::sysfs
