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

bool has_size(Fault fault) {
  return fault == Fault::step_back || fault == Fault::jump || fault == Fault::wrap ||
         fault == Fault::lumps;
}

}  // namespace

std::string_view fault_name(Fault fault) { return fault_names.at(static_cast<std::size_t>(fault)); }

bool is_lasting(Fault fault) {
  return fault != Fault::step_back && fault != Fault::jump && fault != Fault::reset &&
         fault != Fault::wrap;
}

Result<Duration> fault_size(Fault fault, double ms) {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  if (!has_size(fault)) {
    if (ms == 0) return Duration{};
    return fail(Cause::invalid, fmt::format("fault '{}' takes no 'ms'", fault_name(fault)));
  }
  constexpr double least_ms = 0.001;
  constexpr double most_ms = Milliseconds{longest_run}.count();
  if (ms >= least_ms && ms <= most_ms) return std::chrono::round<Duration>(Milliseconds{ms});
  return fail(Cause::invalid, fmt::format("fault '{}' needs an 'ms' from {} to {}",
                                          fault_name(fault), least_ms, most_ms));
}

tl::unexpected<Error> missing_key(std::string_view key, std::optional<std::uint32_t> function) {
  const auto place = function ? fmt::format("for function {}", *function) : "in [device.sensors]";
  return fail(Cause::unsupported, fmt::format("the scenario has no '{}' {}", key, place));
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

Quanta DeviceSpec::quanta() const {
  Quanta lengths;
  lengths.fill(turn_length(0));
  for (const auto& [number, function] : functions) {
    lengths.at(number) = turn_length(function.quantum_ms.value_or(0));
  }
  return lengths;
}

Result<std::size_t> DeviceSpec::find_engine(std::string_view name) const {
  const auto engine = parse_engine(name);
  if (!engine) return fail(engine.error());
  const auto found = std::ranges::find(engines, *engine);
  if (found != engines.end()) return found - engines.begin();
  std::vector<std::string> labels(engines.size());
  std::ranges::transform(engines, labels.begin(), &EngineId::label);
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

Result<> DeviceSpec::check_planned_job(const PlannedJob& job) const {
  if (auto checked = check_job(job.job, engines); !checked) return checked;
  if (any_sets_load(events, job.job.engine_class))
    return loads_and_jobs_error(job.job.engine_class);
  return check_submitter(streams[job.stream], job.parent.has_value());
}

bool DeviceSpec::any_sets_load(std::span<const Event> among, EngineClass engine_class) const {
  return std::ranges::any_of(among, [&](const Event& event) {
    const auto* set = std::get_if<SetLoad>(&event.change);
    return set && set->load.percent > 0 && engines[set->engine].engine_class == engine_class;
  });
}

tl::unexpected<Error> loads_and_jobs_error(EngineClass engine_class) {
  return fail(Cause::invalid, fmt::format("the {} engines cannot have both percent loads and jobs",
                                          class_name(engine_class)));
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

void ConflictFinder::add(const Change& change) {
  if (const auto* load = std::get_if<SetLoad>(&change)) {
    percents_[load->engine * max_functions + load->function] = load->load.percent;
  } else if (const auto* count = std::get_if<SetVfCount>(&change)) {
    vfs_ = count->vfs;
  } else if (const auto* inject = std::get_if<InjectFault>(&change)) {
    faults_.set(static_cast<std::size_t>(inject->fault));
  } else if (const auto* clear = std::get_if<ClearFault>(&change)) {
    faults_.reset(static_cast<std::size_t>(clear->fault));
  }
}

bool ConflictFinder::has_load(std::size_t engine) const {
  const auto row = std::span{percents_}.subspan(engine * max_functions, max_functions);
  return std::ranges::any_of(row, [](double percent) { return percent > 0; });
}

std::optional<ConflictFinder::Conflict> ConflictFinder::add_until_conflict(
    std::span<const Event> events, std::span<const EngineId> engines) {
  for (std::size_t begin = 0, end = 0; begin < events.size(); begin = end) {
    for (; end < events.size() && events[end].at == events[begin].at; ++end) {
      add(events[end].change);
    }
    for (auto event = end; event-- > begin;) {
      auto cause = find_conflict(events[event].change, engines);
      if (cause) return Conflict{event, std::move(*cause)};
    }
  }
  return std::nullopt;
}

// A conflict that involves `change`, which has been added.
std::optional<std::string> ConflictFinder::find_conflict(const Change& change,
                                                         std::span<const EngineId> engines) const {
  if (const auto* load = std::get_if<SetLoad>(&change)) {
    const auto row = std::span{percents_}.subspan(load->engine * max_functions, max_functions);
    const double sum = std::accumulate(row.begin(), row.end(), 0.0);
    if (sum <= most_percent) return std::nullopt;
    return fmt::format("the loads on {} add up to {:.12g}%, which is over 100",
                       engines[load->engine].label(), sum);
  }
  const auto* inject = std::get_if<InjectFault>(&change);
  for (const auto fault : {Fault::asleep, Fault::unobserved}) {
    const bool involved =
        inject ? inject->fault == fault : std::holds_alternative<SetVfCount>(change);
    if (involved && vfs_ > 0 && faults_[static_cast<std::size_t>(fault)]) {
      return fmt::format("a device with VFs enabled cannot be '{}'", fault_name(fault));
    }
  }
  return std::nullopt;
}

}  // namespace zes::mock
