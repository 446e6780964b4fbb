#include "backend/sysfs/sleep/carried_counters.hpp"

#include <utility>

namespace zes::sysfs {

bool CarriedCounters::update(Card& card) {
  const bool reopened = std::exchange(closed_, false);
  outcome_ = (card.*read_)(raw_);
  if (!outcome_) return false;

  const bool alike =
      raw_.functions == before_.functions && raw_.ticks.size() == before_.ticks.size();
  const bool comparable = alike && !reopened && raw_.epoch == before_.epoch;
  if (!comparable && !(alike && reopened)) ++carried_.epoch;
  carried_.taken = raw_.taken;
  carried_.functions = raw_.functions;
  carried_.ticks_per_second = raw_.ticks_per_second;
  carried_.ticks.resize(raw_.ticks.size());
  for (std::size_t i = 0; comparable && i < raw_.ticks.size(); ++i) {
    carried_.ticks[i] += raw_.ticks[i] - before_.ticks[i];
  }
  const bool moved = comparable && raw_.ticks != before_.ticks;
  before_ = raw_;
  return moved;
}

void CarriedCounters::note_asleep() {
  const auto engines = carried_.ticks_per_second.size();
  if (engines == 0) return;  // no read has succeeded
  const auto failed_as = [&](Cause cause) { return !outcome_ && outcome_.error().cause == cause; };
  if (failed_as(Cause::lost) || failed_as(Cause::exhausted)) outcome_ = {};
  if (std::exchange(carried_.functions, 1) == 1) return;
  carried_.ticks.assign(engines, 0);
  ++carried_.epoch;
  before_ = {};
}

Result<> CarriedCounters::copy_to(RawCounters& out) const {
  if (outcome_) out = carried_;
  return outcome_;
}

}  // namespace zes::sysfs
