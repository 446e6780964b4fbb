#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "snapshot/snapshot.hpp"

// What the holder of one VF may know. docs/guest.md lists it.
namespace zes::top {

// Follows the VF at one address through the host's snapshots.
class VfWatch {
 public:
  // A proven holder gets numbers only from snapshots that know the VF's holders.
  enum class Reader : std::uint8_t { anyone, proven_holder };

  explicit VfWatch(PciAddress address, Reader reader = Reader::anyone)
      : address_{address}, reader_{reader} {}

  void update(const Snapshot& host);

 private:
  friend class VfStream;

  // While this stays the same, nothing suggests that the VF has changed hands. A discontinuity
  // may be a disable and an enable between two samples.
  struct Tenure {
    PciAddress card;
    std::uint64_t generation = 0;
    std::optional<std::uint64_t> discontinuities;  // none while the reader is not proven
    std::optional<Owner> named;
    std::optional<Owner> detected;  // if --owners has replaced it

    bool operator==(const Tenure&) const = default;
  };

  void show(const CardState& card, std::size_t function);
  void show_absent(const Snapshot& host);

  PciAddress address_;
  Reader reader_;
  std::optional<PciAddress> card_;  // where it was last seen
  std::optional<Tenure> tenure_;    // none while it is not enabled
  std::uint64_t tenures_ = 0;
  // Counters are read before owners, so those of a hand-over may hold the last holder's work. A
  // relay can give the same ones again, so their timestamp is kept.
  std::optional<std::uint64_t> hand_over_us_;
  Snapshot view_;  // but for its totals and `elapsed`, which count from the host's start
};

// The stream of one connection or file. It starts anew with each tenure.
class VfStream {
 public:
  // A file's reader may be a holder that no sample has shown yet, or ever will. Totals that start
  // at random tell it nothing of the time before its first line.
  enum class Start : std::uint8_t { zero, random };

  explicit VfStream(Start start = Start::zero) : start_{start} {}

  Snapshot next(const VfWatch& watch);

 private:
  std::uint64_t draw_base() const;

  Start start_;
  std::string id_;
  std::uint64_t tenure_ = 0;
  std::chrono::microseconds began_{};
  std::optional<Totals> origin_;
  std::uint64_t timestamp_base_ = 0;
  std::vector<std::uint64_t> busy_bases_;  // [engine]
};

}  // namespace zes::top
