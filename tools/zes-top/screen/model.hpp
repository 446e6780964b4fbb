#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "zes-top/output/headline.hpp"
#include "zes-top/screen/history.hpp"

namespace zes::top::screen {

struct Seek {
  enum Unit : std::uint8_t { intervals, tenths, to_tenth };  // tenths of the recording

  Unit unit = intervals;
  int count = 0;
};

// A replay's position and speed, and the seek that a key has asked for.
struct Replay {
  std::chrono::milliseconds position{};
  std::chrono::milliseconds length{};
  double speed = 1;
  bool ended = false;
  std::optional<Seek> seek;  // for the player to carry out

  // False for a key that is not about the replay.
  bool press(int key);
};

// A typed byte, or one of the `key` constants.
using Key = int;

namespace key {
enum : Key { escape = 27, up = 256, down, left, right, page_up, page_down, home, end, backspace };
}

enum class Order : std::uint8_t { number, load, share, name, memory };

// All that a frame is drawn from: the samples, and what the keys have chosen.
struct Model {
  std::optional<Sample> sample;
  std::map<PciAddress, History> histories;
  std::map<PciAddress, std::optional<Focus>> focuses;
  // For each card, a row for each owner of processes, under its lowest pid.
  std::map<PciAddress, std::vector<ProcessSample>> clients;
  std::chrono::milliseconds interval{1000};

  // The selection is kept by address, number and pid, so that it follows a row that moves.
  PciAddress card;
  std::uint32_t function = 0;
  std::uint32_t pid = 0;
  bool in_processes = false;

  Order order = Order::number;
  std::string filter;
  bool typing = false;
  bool by_owner = false;  // rather than by process
  bool engines = false;   // rather than classes
  std::size_t first_engine = 0;
  bool paused = false;
  bool help = false;
  bool quit = false;
  std::optional<Replay> replay;  // none: the samples are live

  // The first sample also selects the function that waits, a marked one, or else the busiest card.
  void add(Sample next);
  void press(Key key);

  // The selected card; null if there is none.
  const DeviceSample* device() const;

  // The selected card's rows, filtered and sorted.
  std::vector<const FunctionSample*> functions() const;
  std::vector<const ProcessSample*> processes() const;

  // The selection's place among the rows, or 0 if it is not there.
  std::size_t card_row() const;
  std::size_t row_in(const std::vector<const FunctionSample*>& rows) const;
  std::size_t row_in(const std::vector<const ProcessSample*>& rows) const;
};

std::string_view order_name(Order order);

}  // namespace zes::top::screen
