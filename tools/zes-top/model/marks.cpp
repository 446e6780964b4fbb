#include "zes-top/model/marks.hpp"

namespace zes::top {
namespace {

// The share of the engine that a contender is entitled to. It is 0 for any other function, and
// if unknown, which can only raise the fair parts of the rest.
double contending_entitlement(const FunctionSample& function, std::size_t engine) {
  if (function.entitlement_use.empty()) return 0;
  const double busy = function.busy[engine].value_or(0);
  const double use = function.entitlement_use[engine].value_or(0);
  return busy >= contender_share && use > 0 ? busy / use : 0;
}

bool exceeds_fair_part(const DeviceSample& device, const FunctionSample& self, std::size_t engine) {
  const double own = contending_entitlement(self, engine);
  if (own == 0) return false;
  double all = 0;
  for (const auto& function : device.functions) all += contending_entitlement(function, engine);
  return *self.busy[engine] >= over_fair_part * own / all * *device.busy[engine];
}

}  // namespace

std::optional<MarkKind> mark_on_engine(const DeviceSample& device, std::size_t function,
                                       std::size_t engine) {
  const auto& self = device.functions[function];
  if (self.entitlement_use.empty() || device.busy[engine].value_or(0) < full_engine_share) {
    return std::nullopt;
  }
  const double use = self.entitlement_use[engine].value_or(0);
  if (use >= over_share_use && exceeds_fair_part(device, self, engine)) return MarkKind::over_share;
  if (use >= at_limit_use) return MarkKind::at_limit;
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
