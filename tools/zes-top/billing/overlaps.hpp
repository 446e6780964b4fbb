#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "zes-top/billing/sums.hpp"

// Several streams may have recorded one card at one time.
namespace zes::top {

// What tells one card's history from another's.
struct Fingerprint {
  WallTime time;
  double work_us = 0;        // its counters, each with a weight of its own
  std::uint64_t owners = 0;  // a hash

  bool operator==(const Fingerprint&) const = default;
};

Fingerprint fingerprint_of(const CardState& card, WallTime time);

// A stream's fingerprints of one card, thinned to a bounded number.
class Trace {
 public:
  void add(const Fingerprint& print);
  std::vector<Fingerprint> points(std::size_t most = most_points) const;  // by time

 private:
  static constexpr std::size_t most_points = 2048;

  std::vector<Fingerprint> points_;
  Fingerprint latest_;
  std::uint64_t count_ = 0;
  std::uint64_t stride_ = 1;
};

// Whether both have the same owners and did the same work wherever they overlap.
bool agree(const std::vector<Fingerprint>& one, const std::vector<Fingerprint>& other);

// Which stream bills which clock time of one card. The first to ask gets it.
class Claims {
 public:
  // Gives the part of `span`, from 0 to 1, that is not another stream's.
  double claim(Window span, const std::string& stream);

  bool is_free(Window span, const std::string& stream) const;

  bool overlaps(const Claims& other) const;

 private:
  struct Piece {
    WallTime until;
    std::string stream;
  };
  using Pieces = std::map<WallTime, Piece>;  // by start; they do not overlap

  Pieces::const_iterator first_after(WallTime time) const;
  void take(Window span, const std::string& stream);

  Pieces pieces_;
};

}  // namespace zes::top
