#include "zes-top/output/exposition.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>

namespace zes::top {

Labels::Labels(std::initializer_list<std::pair<std::string_view, std::string_view>> labels) {
  for (const auto& [name, value] : labels) {
    text_.append(",").append(name).append("=\"");
    for (const char letter : value) {
      if (letter == '"' || letter == '\\' || letter == '\n') text_ += '\\';
      text_ += letter == '\n' ? 'n' : letter;
    }
    text_ += '"';
  }
}

void Families::add(const Metric& metric, const Labels& labels, const Labels& more, double value) {
  auto family =
      std::ranges::find(families_, metric.name, [](const auto& one) { return one.first; });
  if (family == families_.end()) {
    family =
        families_.emplace(family, metric.name,
                          fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", metric.name, metric.help,
                                      metric.name.ends_with("_total") ? "counter" : "gauge"));
  }
  auto& lines = family->second.append(metric.name);
  const auto first_comma = lines.size();
  if (lines.append(labels.text()).append(more.text()).size() > first_comma) {
    lines[first_comma] = '{';
    lines += '}';
  }
  std::array<char, 32> digits{' '};
  auto* end = std::to_chars(&digits[1], &digits.back(), value).ptr;
  *end++ = '\n';
  lines.append(digits.data(), end);
}

std::string Families::text() const {
  std::size_t bytes = 0;
  for (const auto& [name, lines] : families_) bytes += lines.size();
  std::string page;
  page.reserve(bytes);
  for (const auto& [name, lines] : families_) page += lines;
  return page;
}

}  // namespace zes::top
