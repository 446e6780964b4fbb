#include "zes-top/output/words.hpp"

#include <cmath>
#include <set>

#include <fmt/core.h>

#include "zes-top/output/columns.hpp"
#include "zes-top/output/formats.hpp"

namespace zes::top {

std::string whole_number(double value) { return std::to_string(std::llrint(value)); }

std::string percent(double share) { return whole_number(share * 100) + '%'; }

std::string bytes_text(std::uint64_t bytes) {
  const double mib = static_cast<double>(bytes) / (1U << 20U);
  if (mib < 1000) return whole_number(mib) + 'M';
  return fmt::format("{:.{}f}G", mib / 1024, mib < 100'000 ? 1 : 0);
}

std::string wait_text(double ms) {
  return ms <= 999 ? fmt::format("{} ms", std::llrint(std::ceil(ms)))
                   : fmt::format("{:g} s", std::ceil(ms / 100) / 10);
}

std::string quantum_words(std::uint64_t quantum_ms) {
  return quantum_ms == 0 ? "unlimited" : fmt::format("{} ms", quantum_ms);
}

std::string engine_title(const DeviceIdentity& device, std::size_t engine) {
  const auto& id = device.engines.at(engine);
  return device.engines.back().tile > 0 ? fmt::format("{}:{}", id.tile, id.name()) : id.name();
}

std::string function_name(const FunctionIdentity& function) {
  if (function.owner)
    return function.owner->title.empty() ? function.owner->name : function.owner->title;
  return function.number == 0 ? "the host" : function_title(function);
}

std::string named_function(const FunctionIdentity& function) {
  const auto title = function_title(function);
  return function.owner ? fmt::format("{} ({})", function_name(function), title) : title;
}

std::string titled(const Owner& owner, std::size_t widest) {
  const auto cut = [&](const std::string& text) {
    return columns_of(text) > widest ? fit_columns(text, widest) : text;
  };
  if (owner.title.empty()) return fmt::format("{} ({})", cut(owner.name), owner.kind);
  return fmt::format("{} ({} {})", cut(owner.title), owner.kind, cut(owner.name));
}

std::string note_lines(const Error& error, std::string_view indent) {
  return fmt::format("{}n/a: {}\n", indent, error.reason) +
         (error.remedy.empty() ? "" : fmt::format("{}     {}\n", indent, error.remedy));
}

std::vector<Reading> sensor_readings(const SensorSamples& sensors) {
  const auto in = [](std::string_view unit) {
    return [unit](double value) { return whole_number(value).append(unit); };
  };
  const auto used_of_size = [](const SensorState<MemoryKind>& memory) {
    return memory.value.map(bytes_text).value_or("?") + '/' + bytes_text(memory.facts.size_bytes);
  };
  const auto drawn_of_limit = [&](double watts) {
    // An integrated GPU often draws less than a watt.
    const bool is_small = sensors.powers->front().scope == EnergyScope::gpu;
    const auto drawn = is_small ? fmt::format("{:.1f}", watts) : whole_number(watts);
    const auto limit = limit_watts(sensors.powers->front());
    return drawn + (limit ? '/' + whole_number(*limit) : "") + " W";
  };
  std::vector<Reading> readings{{"clock", main_clock(sensors).and_then(actual_mhz).map(in(" MHz"))},
                                {"memory", total_memory(sensors).map(used_of_size)},
                                {"power", total_watts(sensors).map(drawn_of_limit)}};
  for (const auto& kind : plain_kinds) {
    readings.push_back(
        {std::string{kind.screen.title}, highest_value(sensors[kind]).map(in(kind.screen.unit))});
  }
  return readings;
}

std::string link_words(PciLink link) {
  return fmt::format("PCIe {}.0 x{}", link.generation, link.width);
}

std::string throttle_text(const SensorSamples& sensors) {
  if (!sensors.clocks) return {};
  std::set<std::string> reasons;
  for (const auto& clock : *sensors.clocks) {
    for (const auto name : throttle_names(clock)) reasons.emplace(name);
  }
  std::string text;
  for (const auto& reason : reasons) text += (text.empty() ? "throttled: " : ", ") + reason;
  return text;
}

}  // namespace zes::top
