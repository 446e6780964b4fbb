#pragma once

#include <map>
#include <sstream>
#include <string>

#include <gtest/gtest.h>

#include "zes-top/output/metrics.hpp"

namespace zes::test {

// Each series, as it is written, with its value.
using Series = std::map<std::string, double>;

// The exporter's page once `sample` has been added to `accounts`.
inline std::string page_after(top::Accounts& accounts, const top::Sample& sample, Time now = {}) {
  accounts.post(sample, now);
  return metrics_page(sample, accounts.totals(sample));
}

inline Series parse_metrics(const std::string& page) {
  Series series;
  std::istringstream lines{page};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('#')) continue;
    const auto space = line.rfind(' ');
    const bool is_new = series.emplace(line.substr(0, space), std::stod(line.substr(space))).second;
    EXPECT_TRUE(is_new) << line;
  }
  return series;
}

// The series of card 03:00.0 that has these further labels.
inline std::string of_card(const std::string& metric, const std::string& labels = "") {
  return metric + R"({device="0000:03:00.0")" + (labels.empty() ? "" : ",") + labels + '}';
}

inline bool mentions(const Series& series, const std::string& text) {
  for (const auto& [name, value] : series) {
    if (name.find(text) != std::string::npos) return true;
  }
  return false;
}

}  // namespace zes::test
