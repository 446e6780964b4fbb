#pragma once

#include <cstdint>
#include <vector>

#include "backend/backend.hpp"

namespace zes::sysfs {

// One of a card's sets of counters, carried across the times when it is closed on purpose: the
// ticks stand still then, and go on in the same epoch, so that sleep is no discontinuity.
class CarriedCounters {
 public:
  using Read = Result<> (Card::*)(RawCounters&);

  CarriedCounters(Read read, Error until_first_read)
      : read_{read}, outcome_{fail(std::move(until_first_read))} {}

  // Reads the card, and tells whether any counter has moved.
  bool update(Card& card);

  void note_closed() { closed_ = true; }

  // The card is bound, idle and without VFs, whatever the last read found before a change.
  void note_asleep();

  bool succeeded() const { return outcome_.has_value(); }  // the last read

  // The last reading, or the last error.
  Result<> copy_to(RawCounters& out) const;

 private:
  Read read_;
  Result<> outcome_;
  bool closed_ = false;
  RawCounters raw_;
  RawCounters before_;
  RawCounters carried_;
};

}  // namespace zes::sysfs
