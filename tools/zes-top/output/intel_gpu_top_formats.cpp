#include "zes-top/output/intel_gpu_top.hpp"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace zes::top::igt {
namespace {

constexpr std::uint64_t rows_under_a_header = 18;

// JSON. Consumers cut it up by lines and indents, so its layout is as fixed as its keys.

using Members = std::vector<std::string>;

// Frigate decodes the output as ASCII.
std::string text_member(std::string_view key, const std::string& text) {
  return fmt::format("\"{}\": {}", key, nlohmann::json(text).dump(-1, ' ', true));
}

std::string braces(const Members& members) {
  std::string text = "{\n";
  for (const auto& member : members) {
    text += &member == members.data() ? "\t" : ",\n\t";
    for (const char letter : member) {
      text += letter;
      if (letter == '\n') text += '\t';
    }
  }
  return text + "\n}";
}

std::string object_member(std::string_view key, const Members& members) {
  return fmt::format("\"{}\": {}", key, braces(members));
}

using Figures = std::initializer_list<std::pair<const char*, std::optional<double>>>;

// Adds nothing if none of the figures was measured.
void add_figures(Members& to, std::string_view key, Figures figures, const char* unit) {
  Members members;
  for (const auto& [name, value] : figures) {
    if (value) members.push_back(fmt::format("\"{}\": {:f}", name, *value));
  }
  if (members.empty()) return;
  members.push_back(text_member("unit", unit));
  to.push_back(object_member(key, members));
}

// Under "clients", numbers too are strings.
std::string client_member(const Client& client) {
  const auto pid = std::to_string(client.pid);
  Members members{text_member("name", client.name), text_member("pid", pid)};
  if (client.total_bytes && client.resident_bytes) {
    const Members sizes{text_member("total", std::to_string(*client.total_bytes)),
                        text_member("resident", std::to_string(*client.resident_bytes))};
    members.push_back(object_member("memory", {object_member(client.region, sizes)}));
  }
  Members classes;
  for (const auto& load : client.classes) {
    classes.push_back(object_member(
        load.key,
        {text_member("busy", fmt::format("{:f}", load.percent)), text_member("unit", "%")}));
  }
  if (!classes.empty()) members.push_back(object_member("engine-classes", classes));
  return object_member(pid, members);
}

std::string json_record(const Record& record) {
  Members members;
  add_figures(members, "period", {{"duration", record.period_ms}}, "ms");
  add_figures(members, "frequency",
              {{"requested", record.requested_mhz}, {"actual", record.actual_mhz}}, "MHz");
  add_figures(members, "power", {{"GPU", record.gpu_watts}, {"Package", record.package_watts}},
              "W");

  Members engines;
  for (const auto& load : record.engines) {
    add_figures(engines, load.key, {{"busy", load.percent}}, "%");
  }
  members.push_back(object_member("engines", engines));

  if (record.clients) {
    Members clients;
    for (const auto& client : *record.clients) clients.push_back(client_member(client));
    members.push_back(object_member("clients", clients));
  }
  return braces(members);
}

// Text and CSV.

struct Cell {
  const char* label = "";
  std::size_t width = 0;
  int decimals = 0;
  std::optional<double> value;
  bool measured = false;          // in the first record
  const char* unknown = nullptr;  // what text shows for no value, if not 0
};

struct CellGroup {
  std::string heading;
  std::vector<Cell> cells;
};

// Beszel knows the header by "Freq" and "req", takes the column after "gpu" for the package, and
// three for each engine. So text keeps those columns, measured or not.
std::vector<CellGroup> cell_groups(const Record& record, const Record& first) {
  const auto cell = [&](const char* label, std::size_t width, int decimals, auto figure) {
    return Cell{label, width, decimals, record.*figure, (first.*figure).has_value()};
  };
  std::vector<CellGroup> groups{
      {"Freq MHz",
       {cell("req", 4, 0, &Record::requested_mhz), cell("act", 4, 0, &Record::actual_mhz)}}};

  // Wider than intel_gpu_top's, which end at 99.99 W.
  std::vector<Cell> power;
  if (first.has_gpu_meter) power.push_back({"gpu", 7, 2, record.gpu_watts, true, "-"});
  if (first.has_gpu_meter || first.has_package_meter) {
    power.push_back({"pkg", 7, 2, record.package_watts, first.has_package_meter,
                     first.has_package_meter ? "-" : nullptr});
  }
  if (!power.empty()) groups.push_back({"Power W", power});

  for (const auto& column : first.engines) {
    const auto load = std::ranges::find(record.engines, column.key, &Load::key);
    Cell busy{.label = "%", .width = 7, .decimals = 2, .measured = true};
    if (load != record.engines.end()) busy.value = load->percent;
    groups.push_back({column.heading, {busy, {"se", 3}, {"wa", 3}}});
  }
  return groups;
}

std::string text_lines(const std::vector<CellGroup>& groups, bool with_header) {
  std::string headings;
  std::string labels;
  std::string values;
  for (const auto& group : groups) {
    for (const auto& cell : group.cells) {
      labels += fmt::format("{:>{}} ", cell.label, cell.width);
      values += cell.value || cell.unknown == nullptr
                    ? fmt::format("{:{}.{}f} ", cell.value.value_or(0), cell.width, cell.decimals)
                    : fmt::format("{:>{}} ", cell.unknown, cell.width);
    }
    headings += fmt::format("{:>{}} ", group.heading, labels.size() - headings.size() - 1);
  }
  return (with_header ? headings + '\n' + labels + '\n' : "") + values + '\n';
}

std::string csv_lines(const std::vector<CellGroup>& groups, bool with_header) {
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (const auto& group : groups) {
    for (const auto& cell : group.cells) {
      if (!cell.measured) continue;
      names.push_back(group.heading + ' ' + cell.label);
      values.push_back(cell.value ? fmt::format("{:f}", *cell.value) : "");
    }
  }
  return (with_header ? fmt::format("{}\n", fmt::join(names, ",")) : "") +
         fmt::format("{}\n", fmt::join(values, ","));
}

}  // namespace

std::string Formatter::next(const Record& record) {
  if (!first_) first_ = record;
  const auto index = written_++;
  switch (style_) {
    case Style::json:
      if (index > 0) return ",\n" + json_record(record);
      return (bare_ ? "\n" : "[\n\n") + json_record(record);
    case Style::csv: return csv_lines(cell_groups(record, *first_), index == 0);
    case Style::text:
      return text_lines(cell_groups(record, *first_),
                        to_terminal_ ? index % rows_under_a_header == 0 : index == 0);
  }
  return {};
}

std::string Formatter::end() const {
  if (style_ != Style::json || written_ == 0) return {};
  return bare_ ? "\n" : "\n]\n";
}

}  // namespace zes::top::igt
