#include "zes-top/output/process_table.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include <fmt/core.h>

#include "zes-top/output/columns.hpp"

namespace zes::top {
namespace {

constexpr std::size_t pid_columns = 8;     // "4194304 "
constexpr std::size_t memory_columns = 9;  // " 196608.0"
constexpr std::size_t class_columns = 6;   // " 100.0"
constexpr std::size_t least_name_columns = 4;
constexpr std::size_t most_name_columns = 15;  // what the kernel keeps of a name

std::set<EngineClass> classes_shown(const DeviceSample& device) {
  std::set<EngineClass> classes;
  const auto add = [&](const ClassShares& shares) {
    for (const auto& [engine_class, share] : shares) classes.insert(engine_class);
  };
  for (const auto& process : *device.processes) add(process.busy);
  if (device.partial) add(device.partial->busy);
  return classes;
}

std::string class_cells(const ClassShares& shares, const std::set<EngineClass>& classes) {
  std::string text;
  for (const auto engine_class : classes) {
    const auto share = shares.find(engine_class);
    text += share != shares.end() && share->second
                ? fmt::format("{:>{}.1f}", *share->second * 100, class_columns)
                : fmt::format("{:>{}}", "n/a", class_columns);
  }
  return text + '\n';
}

std::string memory_text(std::optional<std::uint64_t> bytes) {
  return bytes ? fmt::format("{:.1f}", static_cast<double>(*bytes) / (1U << 20U)) : "n/a";
}

double busiest_class(const ProcessSample& process) {
  double most = 0;
  for (const auto& [engine_class, share] : process.busy) most = std::max(most, share.value_or(0));
  return most;
}

}  // namespace

std::string process_table(const DeviceSample& device, std::size_t width) {
  if (!device.processes || (device.processes->empty() && !device.partial)) return {};
  const auto classes = classes_shown(device);
  const std::size_t fixed = pid_columns + memory_columns + classes.size() * class_columns;
  const std::size_t name_columns =
      std::clamp(width - std::min(width, fixed), least_name_columns, most_name_columns);
  const auto row_head = [&](std::string_view pid, std::string_view name, std::string_view memory) {
    return fmt::format("{:<{}}{}{:>{}}", pid, pid_columns, fit_columns(name, name_columns), memory,
                       memory_columns);
  };

  std::string text = '\n' + row_head("PID", "Process", "MiB");
  for (const auto engine_class : classes) {
    text += fmt::format("{:>{}}", class_prefix(engine_class), class_columns);
  }
  text += '\n';

  auto processes = *device.processes;
  std::ranges::stable_sort(processes, std::greater{}, busiest_class);
  for (const auto& process : processes) {
    text += row_head(std::to_string(process.pid), process.name, memory_text(process.memory_bytes));
    text += class_cells(process.busy, classes);
  }
  if (!device.partial) return text;
  return text + row_head("PARTIAL", "sum", "") + class_cells(device.partial->busy, classes) +
         "PARTIAL: without VMs, and processes that ended or that you may not inspect\n";
}

}  // namespace zes::top
