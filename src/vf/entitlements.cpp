#include "vf/entitlements.hpp"

#include <cmath>
#include <utility>

namespace zes {

Result<Entitlement> Entitlements::read(std::uint32_t function, std::size_t engine) {
  auto reading = meter_.read_functions();
  if (!reading) return fail(std::move(reading.error()));
  auto updated = freshness_.refresh(reading->turn, [&] { return update(*reading->turn.card); });
  if (!updated) return fail(std::move(updated.error()));

  const auto& functions = entitled_.at(engine);
  const double entitled_us = function < functions.size() ? functions[function].sum_us : 0;
  return Entitlement{.active_us = reading->ledger->active_us(engine, function),
                     .entitled_us = static_cast<std::uint64_t>(std::llround(entitled_us))};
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
