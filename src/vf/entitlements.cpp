#include "vf/entitlements.hpp"

#include <cmath>
#include <utility>

namespace zes {

Result<Entitlement> Entitlements::read(std::uint32_t function, std::size_t engine) {
  auto reading = meter_.read_functions();
  if (!reading) return fail(std::move(reading.error()));
  auto updated = freshness_.refresh(reading->turn, [&] { return update(*reading->turn.card); });
  if (!updated) return fail(std::move(updated.error()));

  const auto& functions = ticks_.at(engine);
  const auto ticks = function < functions.size() ? functions[function].sum() : 0;
  const double seconds = static_cast<double>(ticks) / raw_.ticks_per_second[engine];
  return Entitlement{.active_us = reading->ledger->active_us(engine, function),
                     .entitled_us = static_cast<std::uint64_t>(std::llround(seconds * 1e6))};
}

// No ledger here: nothing says that the entitlements on one engine add up to at most its time.
Result<> Entitlements::update(Card& card) {
  if (auto done = card.read_entitled(raw_); !done) return done;

  using namespace std::chrono_literals;
  const std::chrono::duration<double> longest =
      raw_.taken - std::exchange(taken_, raw_.taken) + 100ms;
  const bool comparable = std::exchange(epoch_, raw_.epoch) == raw_.epoch;
  ticks_.resize(raw_.ticks_per_second.size());
  for (std::size_t engine = 0; engine < ticks_.size(); ++engine) {
    auto& functions = ticks_[engine];
    if (functions.size() < raw_.functions) functions.resize(raw_.functions);
    for (std::uint32_t function = 0; function < raw_.functions; ++function) {
      if (!comparable) functions[function].restart();
      functions[function].post(raw_.ticks[engine * raw_.functions + function],
                               longest.count() * raw_.ticks_per_second[engine]);
    }
  }
  return {};
}

}  // namespace zes
