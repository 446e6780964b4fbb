#include "zes-top/marks.hpp"

#include <algorithm>

namespace zes::top {

std::optional<MarkKind> mark_on_engine(const DeviceSample& device, std::size_t function,
                                       std::size_t engine) {
  const auto& self = device.functions[function];
  if (self.entitlement_use.empty() || device.busy[engine].value_or(0) < full_engine_share) {
    return std::nullopt;
  }
  const double use = self.entitlement_use[engine].value_or(0);
  if (use >= at_limit_least_use && use <= at_limit_most_use) return MarkKind::at_limit;

  const auto competes = [&](const FunctionSample& other) {
    return &other != &self && other.busy[engine].value_or(0) >= neighbour_share;
  };
  if (use >= over_share_use && std::ranges::any_of(device.functions, competes)) {
    return MarkKind::over_share;
  }
  return std::nullopt;
}

std::optional<Mark> find_mark(const DeviceSample& device, std::size_t function) {
  const auto& busy = device.functions[function].busy;
  std::optional<Mark> mark;
  for (std::size_t engine = 0; engine < busy.size(); ++engine) {
    const auto kind = mark_on_engine(device, function, engine);
    if (kind && (!mark || busy[engine].value_or(0) > busy[mark->engine].value_or(0))) {
      mark = {*kind, engine};
    }
  }
  return mark;
}

std::string_view mark_name(MarkKind kind) {
  return kind == MarkKind::at_limit ? "at-limit" : "over-share";
}

}  // namespace zes::top
