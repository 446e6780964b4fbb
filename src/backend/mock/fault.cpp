#include "backend/mock/fault.hpp"

#include <fmt/core.h>

namespace zes::mock {
namespace {

bool has_size(Fault fault) {
  return fault == Fault::step_back || fault == Fault::jump || fault == Fault::wrap ||
         fault == Fault::lumps;
}

}  // namespace

std::string_view fault_name(Fault fault) { return fault_names.at(static_cast<std::size_t>(fault)); }

bool lasts(Fault fault) {
  return fault != Fault::step_back && fault != Fault::jump && fault != Fault::reset &&
         fault != Fault::wrap;
}

Result<Duration> fault_size(Fault fault, double ms) {
  using Milliseconds = std::chrono::duration<double, std::milli>;
  if (!has_size(fault)) {
    if (ms == 0) return Duration{};
    return fail(Cause::invalid, fmt::format("fault '{}' takes no 'ms'", fault_name(fault)));
  }
  constexpr double least_ms = 0.001;
  constexpr double most_ms = Milliseconds{longest_run}.count();
  if (ms >= least_ms && ms <= most_ms) return std::chrono::round<Duration>(Milliseconds{ms});
  return fail(Cause::invalid, fmt::format("fault '{}' needs an 'ms' from {} to {}",
                                          fault_name(fault), least_ms, most_ms));
}

}  // namespace zes::mock
