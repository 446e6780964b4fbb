#pragma once

#include <array>
#include <functional>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "backend/mock/jobs/dispatcher.hpp"
#include "backend/mock/jobs/timetable.hpp"

namespace zes::mock {

// Owns a card's jobs, and takes each through its stages, event by event. At one instant, slices end
// first, then deadlines pass and launches are made, and last the free engines are given out.
class Runner {
 public:
  Runner(const DeviceSpec& device, std::size_t card, Mailbox& mailbox,
         std::function<Stamp(Duration)> stamp);

  Duration now() const { return now_; }
  Duration next_event() const { return next_event_; }
  void run_until(Duration time);

  // The rest happen `now`.

  void set_time_slice(std::uint32_t function, Duration quantum, bool keep_idle_turn);
  // Ends the jobs of the functions that this makes unavailable.
  void set_state(std::uint32_t vfs, bool lost, bool asleep);
  // Ends the jobs that hold engines.
  void end_running_jobs();

  // A new job, in the stage `kept`, which `begin` or `retire` must follow.
  Job& create(JobSpec spec, std::shared_ptr<Stream> stream, Job* parent, std::vector<Job*> waits);
  void begin(Job& job);
  // The job will not be begun again. If it never was, it fails.
  void retire(Job& job);
  // Plays out all that follows at once from `begin` and `retire`.
  void settle();

  Job* find(Handle handle);
  // Lowers Job::holders, and frees the job at 0.
  void drop_hold(Job& job);

  std::size_t job_count() const { return jobs_.size(); }
  // Whether any job has yet to run on engines of the class.
  bool uses(EngineClass engine_class) const;
  // Whether a program's job has ended since `ends` was set, is at work, or has a deadline to come.
  bool program_can_progress(std::uint64_t& ends) const;
  // Null until there has been a job.
  const Turns* turns(std::size_t engine);

 private:
  bool available(std::uint32_t function) const { return !lost_ && function <= vfs_; }
  std::size_t& users(EngineClass engine_class);
  void update_time_slices();

  bool await_needs(Job& job);
  void launch(Job& job, Duration at, bool from_host);
  void launch_planned(const Timetable::Launch& due);
  void try_dispatch(Job& job);
  bool fire_timer();
  void end(Job& job, JobStatus status);
  void leave_stream(Job& job);
  void propagate_ends();
  void tell_dependants(Job& job);
  void drop_holds(Job& job);

  const DeviceSpec& device_;
  const std::size_t card_;
  Mailbox& mailbox_;

  Duration now_{};
  Duration next_event_ = never;
  std::uint32_t vfs_;
  bool lost_ = false;
  TimeSlices slices_;  // as set, also for disabled VFs
  Dispatcher dispatcher_;
  Timetable timetable_;
  std::vector<std::shared_ptr<Stream>> planned_streams_;

  std::unordered_map<Handle, Job> jobs_;
  std::array<std::size_t, engine_classes.size()> users_{};
  std::uint64_t launches_ = 0;
  std::uint64_t program_ends_ = 0;
  std::set<std::pair<Duration, Handle>> timers_;  // deadlines, and each Run::ready to come
  // Ended jobs whose dependants have yet to learn of it. A chain may be too long for recursion.
  std::vector<Job*> ended_;
};

}  // namespace zes::mock
