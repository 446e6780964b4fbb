#include "backend/mock/scenario.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>

#include "support/toml_file.hpp"

namespace zes::mock {
namespace {

constexpr std::uint32_t last_routing_id = 0xffff;

std::uint32_t routing_id(PciAddress address) {
  return address.bus << 8 | address.device << 3 | address.function;
}

}  // namespace

std::string engine_label(const EngineId& engine) {
  return engine.tile == 0 ? engine.name() : fmt::format("{}:{}", engine.tile, engine.name());
}

Result<EngineId> parse_engine(std::string_view text) {
  if (const auto engine = EngineId::parse(text)) return *engine;
  return fail(Cause::invalid,
              fmt::format("{} is not an engine; write rcs, bcs, vcs, vecs or ccs and a number, as "
                          "in 'ccs0', or '1:ccs0' on tile 1",
                          in_quotes(text)));
}

Result<PciAddress> parse_address(std::string_view text) {
  if (const auto address = PciAddress::parse(text)) return *address;
  return fail(Cause::invalid,
              fmt::format("{} is not a PCI address such as '0000:03:00.0'", in_quotes(text)));
}

Result<std::size_t> DeviceSpec::find_engine(std::string_view name) const {
  const auto engine = parse_engine(name);
  if (!engine) return fail(engine.error());
  const auto found = std::ranges::find(engines, *engine);
  if (found != engines.end()) return found - engines.begin();
  std::vector<std::string> labels(engines.size());
  std::ranges::transform(engines, labels.begin(), engine_label);
  return fail(Cause::invalid, fmt::format("{} has no engine {}; it has {}", info.address.str(),
                                          in_quotes(name), fmt::join(labels, ", ")));
}

Result<> DeviceSpec::check_vf_count(std::uint32_t count) const {
  if (count <= vf_room) return {};
  if (count > max_vfs) {
    return fail(Cause::invalid, fmt::format("a device has at most {} VFs, not {}", max_vfs, count));
  }
  return fail(Cause::invalid,
              fmt::format("{} VFs do not fit: VFs take the addresses after {}, and {} are free",
                          count, info.address.str(), vf_room));
}

PciAddress function_address(PciAddress pf, std::uint32_t function) {
  const auto id = routing_id(pf) + function;
  return {pf.domain, id >> 8, id >> 3 & 0x1f, id & 7};
}

std::uint32_t vf_room(PciAddress pf, std::span<const DeviceSpec> devices) {
  auto room = std::min(max_vfs, last_routing_id - routing_id(pf));
  for (const auto& device : devices) {
    const auto other = device.info.address;
    if (other.domain != pf.domain || other <= pf) continue;
    room = std::min(room, routing_id(other) - routing_id(pf) - 1);
  }
  return room;
}

void Bookings::book(const SetLoad& change) {
  percents_[change.engine * max_functions + change.function] = change.load.percent;
}

std::optional<Bookings::Overload> Bookings::book_all(std::span<const Event> events,
                                                     std::span<const EngineId> engines) {
  constexpr double most_percent = 100 + 1e-9;  // 33.3 + 33.3 + 33.4 is not exact in binary
  for (std::size_t begin = 0, end = 0; begin < events.size(); begin = end) {
    for (; end < events.size() && events[end].at == events[begin].at; ++end) {
      if (const auto* change = std::get_if<SetLoad>(&events[end].change)) book(*change);
    }
    for (auto event = end; event-- > begin;) {
      const auto* change = std::get_if<SetLoad>(&events[event].change);
      if (!change) continue;
      const auto row = std::span{percents_}.subspan(change->engine * max_functions, max_functions);
      const double sum = std::accumulate(row.begin(), row.end(), 0.0);
      if (sum <= most_percent) continue;
      return Overload{event, fmt::format("the loads on {} add up to {:.12g}%, which is over 100",
                                         engine_label(engines[change->engine]), sum)};
    }
  }
  return std::nullopt;
}

}  // namespace zes::mock
