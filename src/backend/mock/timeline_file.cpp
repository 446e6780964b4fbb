#include <algorithm>
#include <limits>
#include <set>
#include <tuple>

#include <fmt/core.h>

#include "backend/mock/file_sections.hpp"

namespace zes::mock {
namespace {

std::uint32_t read_vf_count(const TomlValue& value, const DeviceSpec& spec) {
  const auto count = static_cast<std::uint32_t>(value.integer(0, max_vfs).value_or(0));
  if (const auto fits = spec.check_vf_count(count); !fits) value.reject(fits.error().reason);
  return count;
}

Load read_load(const TomlValue& table, Duration at) {
  Load load{.percent = table["percent"].required().number(0, 100).value_or(0),
            .wave = static_cast<Wave>(table["wave"].choice(wave_names).value_or(0))};
  if (load.wave != Wave::square && table["duty_percent"]) {
    table["duty_percent"].reject("'duty_percent' needs wave = \"square\"");
  }
  if (load.wave == Wave::steady) {
    for (const auto* key : {"low_percent", "period_s", "phase_s"}) {
      if (table[key]) table[key].reject(fmt::format("'{}' needs a 'wave'", key));
    }
    return load;
  }
  load.low_percent = table["low_percent"].number(0, load.percent).value_or(0);
  load.period = read_seconds(table["period_s"], 0.001).value_or(std::chrono::seconds{10});
  load.duty_percent = table["duty_percent"].number(0, 100).value_or(load.duty_percent);
  load.origin = at - read_seconds(table["phase_s"]).value_or(Duration{});
  return load;
}

// Gathers one device's events, each with the table that it came from.
class TimelineReader {
 public:
  explicit TimelineReader(const DeviceSpec& spec) : spec_{spec}, most_vfs_{spec.vfs} {}

  std::uint32_t most_vfs() const { return most_vfs_; }

  void add_vf_change(const TomlValue& table) {
    table.allow_keys({"at_s", "vfs"});
    const auto at = read_seconds(table["at_s"].required()).value_or(Duration{});
    const auto vfs = read_vf_count(table["vfs"].required(), spec_);
    if (!vf_changes_.insert(at).second) table.reject("the VF count changes twice at this time");
    most_vfs_ = std::max(most_vfs_, vfs);
    entries_.push_back({{at, SetVfCount{vfs}}, table});
  }

  // Comes after every `add_vf_change`.
  void add_load(const TomlValue& table) {
    table.allow_keys({"function", "engine", "percent", "at_s", "wave", "low_percent", "period_s",
                      "duty_percent", "phase_s"});
    const auto function = read_function_number(table["function"], most_vfs_);
    const auto name = table["engine"].required().string().value_or("");
    const auto engine = accept(table["engine"], spec_.find_engine(name));
    if (!engine) return;
    const auto at = read_seconds(table["at_s"]).value_or(Duration{});
    const auto [first, fresh] =
        load_lines_.emplace(std::tuple{at, *engine, function}, table.line());
    if (!fresh) {
      table.reject(fmt::format("function {} already has a load on {}, from line {}", function, name,
                               first->second));
    }
    entries_.push_back({{at, SetLoad{*engine, function, read_load(table, at)}}, table});
  }

  void add_fault(const TomlValue& table) {
    table.allow_keys({"kind", "ms", "at_s", "until_s"});
    const auto fault = static_cast<Fault>(table["kind"].required().choice(fault_names).value_or(0));
    constexpr double any = std::numeric_limits<double>::infinity();
    const auto size =
        accept(table["ms"], fault_size(fault, table["ms"].number(-any, any).value_or(0)));
    const auto at = read_seconds(table["at_s"]).value_or(Duration{});
    entries_.push_back({{at, InjectFault{fault, size.value_or(Duration{})}}, table});

    const auto until = read_seconds(table["until_s"]);
    if (!until) return;
    if (!is_lasting(fault)) {
      table["until_s"].reject(
          fmt::format("fault '{}' happens once, so it takes no 'until_s'", fault_name(fault)));
    }
    if (*until <= at) table["until_s"].reject("'until_s' must be later than 'at_s'");
    entries_.push_back({{*until, ClearFault{fault}}, table});
  }

  std::vector<Event> finish() {
    // A fault may begin again at the instant when it ends.
    std::ranges::stable_sort(entries_, {}, [](const Entry& entry) {
      return std::pair{entry.event.at, !std::holds_alternative<ClearFault>(entry.event.change)};
    });
    check_faults_are_apart();
    std::vector<Event> events(entries_.size());
    std::ranges::transform(entries_, events.begin(), &Entry::event);
    if (const auto conflict = ConflictFinder{spec_}.add_until_conflict(events, spec_.engines)) {
      entries_[conflict->event].table["percent"].reject(conflict->cause);
    }
    return events;
  }

 private:
  struct Entry {
    Event event;
    TomlValue table;
  };

  void check_faults_are_apart() const {
    std::map<Fault, const Entry*> latest;
    for (const auto& entry : entries_) {
      if (const auto* clear = std::get_if<ClearFault>(&entry.event.change)) {
        latest.erase(clear->fault);
      }
      const auto* inject = std::get_if<InjectFault>(&entry.event.change);
      if (!inject) continue;
      const auto* earlier = std::exchange(latest[inject->fault], &entry);
      if (earlier && (is_lasting(inject->fault) || earlier->event.at == entry.event.at)) {
        entry.table.reject(fmt::format("fault '{}' overlaps the one on line {}",
                                       fault_name(inject->fault), earlier->table.line()));
      }
    }
  }

  const DeviceSpec& spec_;
  std::uint32_t most_vfs_;
  std::vector<Entry> entries_;
  std::set<Duration> vf_changes_;
  // By time, engine and function.
  std::map<std::tuple<Duration, std::size_t, std::uint32_t>, std::uint32_t> load_lines_;
};

}  // namespace

std::uint32_t read_timeline(const TomlValue& device, DeviceSpec& spec) {
  spec.vfs = read_vf_count(device["vfs"], spec);
  TimelineReader reader{spec};
  for (const auto& table : device["vf_change"].tables()) reader.add_vf_change(table);
  for (const auto& table : device["load"].tables()) reader.add_load(table);
  for (const auto& table : device["fault"].tables()) reader.add_fault(table);
  spec.events = reader.finish();
  return reader.most_vfs();
}

}  // namespace zes::mock
