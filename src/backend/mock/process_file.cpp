#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "backend/mock/file_sections.hpp"

namespace zes::mock {
namespace {

constexpr std::size_t max_processes = 1024;

ProcessSpec read_process(const TomlValue& table, const DeviceSpec& spec, std::uint32_t most_vfs) {
  table.allow_keys({"pid", "name", "memory_mib", "load_percent", "at_s", "until_s", "function",
                    "owner", "owner_kind", "owner_title"});
  const auto pid = table["pid"].required().integer(1, std::numeric_limits<std::int32_t>::max());
  ProcessSpec process{.pid = static_cast<std::uint32_t>(pid.value_or(0)),
                      .name = table["name"].required().string().value_or(""),
                      .memory_bytes = read_mib(table["memory_mib"]),
                      .load_percents = std::vector<double>(spec.engines.size()),
                      .at = read_seconds(table["at_s"]).value_or(Duration{}),
                      .until = read_seconds(table["until_s"]).value_or(Duration::max()),
                      .function = read_function_number(table["function"], most_vfs),
                      .owner = read_owner(table, "container").value_or(Owner{"user", "root"})};
  if (process.until <= process.at) table["until_s"].reject("'until_s' must be later than 'at_s'");
  for (const auto& entry : table["load_percent"].entries()) {
    const auto engine = accept(entry, spec.find_engine(entry.key()));
    if (engine) process.load_percents[*engine] = entry.number(0, 100).value_or(0);
  }
  return process;
}

// A sum can only rise when a process starts, so those are the times to check.
void check_parts_at_start(const TomlValue& table, const ProcessSpec& process,
                          const DeviceSpec& spec) {
  for (std::size_t engine = 0; engine < spec.engines.size(); ++engine) {
    if (process.load_percents[engine] == 0) continue;
    double sum = 0;
    for (const auto& other : spec.processes) {
      if (other.function == process.function && other.runs_at(process.at))
        sum += other.load_percents[engine];
    }
    if (sum <= most_percent) continue;
    table["load_percent"].reject(
        fmt::format("the processes' parts of {} add up to {:.12g}%, which is over 100",
                    spec.engines[engine].label(), sum));
  }
}

}  // namespace

void read_processes(const TomlValue& list, DeviceSpec& spec, std::uint32_t most_vfs) {
  const auto tables = at_most(max_processes, "processes", list);
  for (const auto& table : tables) spec.processes.push_back(read_process(table, spec, most_vfs));
  for (std::size_t index = 0; index < tables.size(); ++index) {
    check_parts_at_start(tables[index], spec.processes[index], spec);
    spec.events.push_back({spec.processes[index].at, StartProcess{index}});
  }
  std::ranges::stable_sort(spec.events, {}, &Event::at);
}

}  // namespace zes::mock
