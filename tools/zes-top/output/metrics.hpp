#pragma once

#include <optional>
#include <string>
#include <vector>

#include "zes-top/model/accounts.hpp"
#include "zes-top/model/sample.hpp"

namespace zes::top {

// All that a scrape gets to see.
struct Report {
  Sample sample;
  std::vector<DeviceTotals> totals;  // for each device of the sample
  std::optional<Error> absence;      // why there is no device
};

// In Prometheus's text format. docs/reference.md lists the metrics.
std::string metrics_page(const Report& report);

}  // namespace zes::top
