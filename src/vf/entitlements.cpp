#include "vf/entitlements.hpp"

#include <cmath>
#include <utility>

namespace zes {

Result<Entitlement> Entitlements::read(std::uint32_t function, std::size_t engine) {
  return take_reading().map(
      [&](const Meter::Reading& reading) { return of(*reading.ledger, function, engine); });
}

Result<std::vector<Entitlement>> Entitlements::read_all(std::size_t engine) {
  return take_reading().map([&](const Meter::Reading& reading) {
    std::vector<Entitlement> all(reading.turn.vfs + 1);
    for (std::uint32_t function = 0; auto& one : all) one = of(*reading.ledger, function++, engine);
    return all;
  });
}

Result<Meter::Reading> Entitlements::take_reading() {
  auto reading = meter_.read_functions();
  if (!reading) return reading;
  auto updated = freshness_.refresh(reading->turn, [&] { return update(*reading->turn.card); });
  if (!updated) return fail(std::move(updated.error()));
  return reading;
}

Entitlement Entitlements::of(const Ledger& ledger, std::uint32_t function,
                             std::size_t engine) const {
  const auto& functions = entitled_.at(engine);
  const double entitled_us = function < functions.size() ? functions[function].sum_us : 0;
  return {.active_us = ledger.active_us(engine, function),
          .entitled_us = static_cast<std::uint64_t>(std::llrint(entitled_us))};
}

// No ledger here: nothing says that the entitlements on one engine add up to at most its time.
Result<> Entitlements::update(Card& card) {
  if (auto done = card.read_entitled(raw_); !done) return done;

  using namespace std::chrono_literals;
  const std::chrono::duration<double> longest =
      raw_.taken - std::exchange(taken_, raw_.taken) + 100ms;
  const bool comparable = std::exchange(epoch_, raw_.epoch) == raw_.epoch;
  entitled_.resize(raw_.ticks_per_second.size());
  for (std::size_t engine = 0; engine < entitled_.size(); ++engine) {
    auto& functions = entitled_[engine];
    if (functions.size() < raw_.functions) functions.resize(raw_.functions);
    const double rate = raw_.ticks_per_second[engine];
    for (std::uint32_t function = 0; function < raw_.functions; ++function) {
      auto& [ticks, sum_us] = functions[function];
      if (!comparable) ticks.restart();
      const auto raw = raw_.ticks[engine * raw_.functions + function];
      sum_us += static_cast<double>(ticks.post_wrapping(raw, longest.count() * rate)) * 1e6 / rate;
    }
  }
  return {};
}

}  // namespace zes
