#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "device/device.hpp"
#include "unit/core/fake_card.hpp"

// Random histories of load and misbehaviour, played to a device a millisecond at a time.
namespace zes::test {

inline constexpr std::size_t history_engines = 3;  // vcs0, vcs1, ccs0
inline constexpr std::uint32_t history_max_vfs = 3;

template <typename T>
using Grid = std::array<std::array<T, history_max_vfs + 1>, history_engines>;

enum class Mishap : std::uint8_t { none, step_back, reset, jump, new_vf_count, rebind };

struct Phase {
  int length_ms = 0;
  Grid<int> percent{};
  Mishap mishap = Mishap::none;  // at its start
  int amount = 0;                // 1 to 1000, for the mishap to scale
};

struct History {
  std::uint32_t vfs = 0;
  int lump_ms = 1;
  std::uint64_t first_ticks = 0;  // may be just short of a wrap
  std::vector<Phase> phases;
};

// These draw from RapidCheck. A gentle history has lumps, wraps and steps back that are made up
// for; a rough one has discontinuities as well.
History draw_gentle_history();
History draw_rough_history();

// What a program would read from every handle.
struct Sweep {
  std::vector<zes_engine_stats_t> totals;
  std::vector<std::vector<zes_engine_stats_t>> functions;
  std::uint64_t discontinuities = 0;
};

class Playback {
 public:
  explicit Playback(History history);

  // Sweeps at the start, after each pause that `next_pause_ms` gives, and at the end.
  void run(const std::function<int()>& next_pause_ms,
           const std::function<void(const Sweep& before, const Sweep& after)>& on_interval);

  // The programmed load so far, and when it last ran.
  const Grid<std::int64_t>& busy_us() const { return busy_us_; }
  const Grid<std::uint64_t>& last_work_us() const { return last_work_us_; }

  FakeCard& card() { return *card_; }

 private:
  void begin(const Phase& phase);
  void play_millisecond(const Phase& phase);
  Sweep sweep();

  History history_;
  std::shared_ptr<FakeCard> card_;
  Device device_;
  int now_ms_ = 0;
  Grid<std::int64_t> busy_us_{};
  Grid<std::uint64_t> last_work_us_{};
  Grid<std::int64_t> published_us_{};
  Grid<std::int64_t> offset_us_{};
  int behind_until_ms_ = 0;
  int behind_us_ = 0;
};

}  // namespace zes::test
