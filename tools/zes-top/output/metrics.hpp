#pragma once

#include <span>
#include <string>

#include "zes-top/model/accounts.hpp"
#include "zes-top/model/sample.hpp"

namespace zes::top {

// In Prometheus's text format. docs/reference.md lists the metrics.
std::string metrics_page(const Sample& sample, std::span<const DeviceTotals> device_totals);

}  // namespace zes::top
