#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "zes-top/model/waits.hpp"

// Which quanta would end the long waits that some samples show.
namespace zes::top {

struct QuantumChange {
  FunctionIdentity function;
  std::uint64_t old_ms = 0;  // 0 is unlimited
  std::uint64_t new_ms = 0;
  std::string command;  // this and the next are for the caller to fill in
  std::string undo;
};

// A function at its worst on one engine.
struct LongWait {
  FunctionIdentity function;
  std::size_t engine = 0;
  FunctionIdentity behind;
  double ms = 0;
  double share = 0;        // that it gets
  double expected_ms = 0;  // after the changes
};

struct CardAdvice {
  DeviceIdentity identity;
  std::vector<LongWait> waits;  // first the one that the headline would name
  std::vector<QuantumChange> changes;
  std::optional<Error> problem;  // why no sample told a wait
  std::string caveat;            // of the kernel driver
};

class Adviser {
 public:
  // A card whose quanta change is judged afresh. Memory does not grow with the samples.
  void add(const Sample& sample);

  std::vector<CardAdvice> advice() const;

  // One function's part in a wait.
  struct Part {
    double turn_ms = 0;
    double timeout_ms = 0;
    double frame_work_ms = 0;
    bool is_whole = false;  // it does not yield early, so only a shorter quantum shortens its turn
    bool is_victim = false;
  };

  struct Situation {
    LongWait wait;
    std::vector<Part> parts;  // for each function
  };

 private:
  struct Card {
    DeviceSample latest;
    bool is_judged = false;
    std::map<std::pair<std::size_t, std::size_t>, Situation> worst;  // by engine and victim
  };

  static CardAdvice advise(const Card& card);

  std::map<PciAddress, Card> cards_;
};

}  // namespace zes::top
