#pragma once

#include <array>
#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "backend/mock/jobs/job.hpp"
#include "backend/mock/jobs/turns.hpp"

namespace zes::mock {

// Puts the slices of jobs on a card's engines. Each function has its own seat on every engine, and
// a slice works only in that function's turns. No call takes a time later than `next_event`.
class Dispatcher {
 public:
  using Send = std::function<void(Job& job, const JobPacket& packet, Duration at)>;

  Dispatcher(std::span<const EngineId> engines, const TimeSlices& slices, Send send);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;

  void set_time_slices(const TimeSlices& slices, Duration now);

  void add(Job& job);
  void remove(Job& job, Duration now);

  // Gives free engines to waiting slices. Call it once all else at this instant has happened.
  void fill(Duration now);

  // When a slice next ends or sends a packet.
  Duration next_event() const;

  // Handles the slices that are due until a job finishes, and returns that job. Null if none does.
  Job* next_finished(Duration now);

  // The engine's turns, brought up to `now`.
  const Turns& turns(std::size_t engine, Duration now);

 private:
  struct Seat {
    Job* job = nullptr;
    bool sends = false;  // it holds the job's first slice
    Duration taken{};    // these two are in the time that the function has been served
    Duration began{};    // later than `taken` after a barrier
  };

  struct Engine {
    Turns turns;
    Turns::Goal next;
    std::array<Seat, max_functions> seats;
  };

  // One function's view of the engines of one class.
  struct Pool {
    std::uint32_t function = 0;
    std::span<Engine* const> engines;
    std::size_t free = 0;
    std::map<std::pair<std::uint32_t, std::uint64_t>, Job*> waiting;  // by priority, then age
  };

  Pool& pool_of(const Job& job);
  void fill(Pool& pool, Duration now);
  void seat_slice(Pool& pool, Job& job, Duration now);
  void begin_work(Engine& engine, Seat& seat, Duration now);
  void send_and_set_goal(Engine& engine, Seat& seat, Duration now);
  void vacate(Engine& engine, Job& job, Duration now);

  TimeSlices slices_;
  Send send_;
  std::vector<Engine> engines_;
  std::array<std::vector<Engine*>, engine_classes.size()> by_class_;
  std::vector<Pool> pools_;     // at [class * max_functions + function]
  std::vector<Pool*> changed_;  // since the last `fill`
};

}  // namespace zes::mock
