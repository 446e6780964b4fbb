#include "backend/mock/jobs/runner.hpp"

#include <algorithm>

namespace zes::mock {
namespace {

TimeSlices time_slices_of(const DeviceSpec& device) {
  TimeSlices slices{.quanta = device.quanta()};
  for (const auto& [number, function] : device.functions) {
    if (function.keep_idle_turn) slices.keep_idle_turn |= function_bit(number);
  }
  return slices;
}

std::vector<JobPacket> packets_of(std::vector<MessageSpec> messages) {
  std::ranges::stable_sort(messages, {}, &MessageSpec::at);
  std::vector<JobPacket> packets;
  for (const auto& message : messages) {
    plan_message(packets, to_us(message.at), message.service, message.words);
  }
  return packets;
}

Duration deadline_of(const Job& job) {
  return job.spec.deadline == Duration{} ? never : job.run.launched + job.spec.deadline;
}

}  // namespace

Runner::Runner(const DeviceSpec& device, std::size_t card, Mailbox& mailbox,
               std::function<Stamp(Duration)> stamp)
    : device_{device},
      card_{card},
      mailbox_{mailbox},
      vfs_{device.vfs},
      slices_{time_slices_of(device)},
      dispatcher_{
          device.engines, slices_,
          [&mailbox, stamp = std::move(stamp)](Job& job, const JobPacket& packet, Duration at) {
            mailbox.send(job.handle, job.run.sender, packet, stamp(at));
          }},
      timetable_{device.jobs} {
  for (const auto& stream : device.streams) {
    planned_streams_.push_back(std::make_shared<Stream>(Stream{stream}));
  }
  for (const auto& planned : device.jobs) ++users(planned.job.engine_class);
  update_time_slices();
  settle();
}

void Runner::run_until(Duration time) {
  while (next_event_ <= time) {
    now_ = next_event_;
    while (auto* job = dispatcher_.next_finished(now_)) end(*job, JobStatus::success);
    settle();
  }
  now_ = time;
}

void Runner::set_time_slice(std::uint32_t function, Duration quantum, bool keep_idle_turn) {
  slices_.quanta.at(function) = quantum;
  slices_.keep_idle_turn &= ~function_bit(function);
  if (keep_idle_turn) slices_.keep_idle_turn |= function_bit(function);
  update_time_slices();
  settle();
}

void Runner::set_state(std::uint32_t vfs, bool lost, bool asleep) {
  if (vfs == vfs_ && lost == lost_ && asleep == slices_.paused) return;
  vfs_ = vfs;
  lost_ = lost;
  slices_.paused = asleep;
  update_time_slices();
  for (auto& [handle, job] : jobs_) {
    if (job.under_way() && !available(job.function())) end(job, JobStatus::device_unavailable);
  }
  timetable_.resume(now_);
  settle();
}

void Runner::end_running_jobs() {
  for (auto& [handle, job] : jobs_) {
    if (job.holds_engines()) end(job, JobStatus::resources_exhausted);
  }
  settle();
}

Job& Runner::create(JobSpec spec, std::shared_ptr<Stream> stream, Job* parent,
                    std::vector<Job*> waits) {
  const auto handle = new_handle(card_);
  auto& job = jobs_[handle];
  job.handle = handle;
  job.packets = packets_of(std::move(spec.messages));
  job.spec = std::move(spec);
  job.stream = std::move(stream);
  job.parent = parent;
  job.needs = std::move(waits);
  if (parent) job.needs.push_back(parent);
  for (auto* need : job.needs) ++need->holders;
  ++users(job.spec.engine_class);
  return job;
}

void Runner::begin(Job& job) {
  if (!await_needs(job)) return;
  const bool awaits_parent = job.parent && job.parent->run.stage != Stage::finished;
  if (!awaits_parent) launch(job, now_, !job.parent);
}

void Runner::retire(Job& job) {
  job.kept = false;
  if (job.run.stage == Stage::finished)
    drop_holds(job);
  else if (job.run.stage == Stage::kept)
    end(job, JobStatus::general_failure);
}

void Runner::settle() {
  while (true) {
    propagate_ends();
    if (fire_timer()) continue;
    const auto due = timetable_.take_due(now_);
    if (!due) break;
    launch_planned(*due);
  }
  dispatcher_.fill(now_);
  next_event_ = std::min({dispatcher_.next_event(), timetable_.next_event(),
                          timers_.empty() ? never : timers_.begin()->first});
}

Job* Runner::find(Handle handle) {
  const auto found = jobs_.find(handle);
  return found == jobs_.end() ? nullptr : &found->second;
}

void Runner::drop_hold(Job& job) {
  if (--job.holders == 0) jobs_.erase(jobs_.find(job.handle));
}

bool Runner::uses(EngineClass engine_class) const {
  return users_.at(static_cast<std::size_t>(engine_class)) > 0;
}

bool Runner::program_can_progress(std::uint64_t& ends) const {
  if (std::exchange(ends, program_ends_) != program_ends_) return true;
  return std::ranges::any_of(jobs_, [&](const auto& entry) {
    const Job& job = entry.second;
    if (job.plan || !job.under_way() || job.run.stage == Stage::awaits_parent) return false;
    const bool spins = job.spec.barrier && job.run.started_slices < job.spec.slices;
    return deadline_of(job) != never || (job.holds_engines() && !spins && !slices_.paused);
  });
}

const Turns* Runner::turns(std::size_t engine) {
  return launches_ == 0 ? nullptr : &dispatcher_.turns(engine, now_);
}

std::size_t& Runner::users(EngineClass engine_class) {
  return users_.at(static_cast<std::size_t>(engine_class));
}

void Runner::update_time_slices() {
  auto in_force = slices_;
  in_force.keep_idle_turn &= ~FunctionSet{} >> (max_vfs - vfs_);
  dispatcher_.set_time_slices(in_force, now_);
}

// Starts a run. False if that has failed already.
bool Runner::await_needs(Job& job) {
  job.run = {.stage = Stage::awaits_parent};
  if (!available(job.function())) {
    end(job, JobStatus::device_unavailable);
    return false;
  }
  for (auto* need : job.needs) {
    if (need->run.stage != Stage::finished) {
      if (need->dependants.emplace(job.handle, &job).second) ++job.run.unmet;
    } else if (need->run.status != JobStatus::success) {
      end(job, JobStatus::general_failure);
      return false;
    }
  }
  return true;
}

void Runner::launch(Job& job, Duration at, bool from_host) {
  auto& stream = *job.stream;
  auto& run = job.run;
  run.stage = Stage::queued;
  run.number = ++launches_;
  run.place = stream.queue.insert(stream.queue.end(), &job);
  run.launched = run.fenced = at;
  run.ready = std::max(at, stream.usable_at);
  if (from_host) run.ready += host_costs(stream.spec).launch;
  if (deadline_of(job) != never) timers_.emplace(deadline_of(job), job.handle);
  try_dispatch(job);
}

void Runner::launch_planned(const Timetable::Launch& due) {
  const auto& planned = device_.jobs[due.plan];
  const auto& stream = planned_streams_[planned.stream];
  if (!available(stream->spec.function)) {
    timetable_.suspend(due.plan);
    return;
  }
  std::vector<Job*> waits;
  for (const auto plan : planned.waits) {
    if (auto* other = find(timetable_.under_way(plan))) waits.push_back(other);
  }
  auto& job = create(planned.job, stream, nullptr, std::move(waits));
  job.plan = due.plan;
  timetable_.launched(due.plan, job.handle);
  if (await_needs(job)) launch(job, due.due, due.from_host);
}

void Runner::try_dispatch(Job& job) {
  auto& run = job.run;
  if (run.stage != Stage::queued || run.unmet > 0 || job.stream->queue.front() != &job) return;
  if (run.ready > now_) {
    timers_.emplace(run.ready, job.handle);
    return;
  }
  run.stage = Stage::dispatched;
  dispatcher_.add(job);
}

// False if none is due.
bool Runner::fire_timer() {
  if (timers_.empty() || timers_.begin()->first > now_) return false;
  auto& job = jobs_.at(timers_.begin()->second);
  timers_.erase(timers_.begin());
  if (deadline_of(job) <= now_)
    end(job, JobStatus::missed_deadline);
  else
    try_dispatch(job);
  return true;
}

// It frees no job and ends no dependant: `propagate_ends` does that.
void Runner::end(Job& job, JobStatus status) {
  auto& run = job.run;
  const bool succeeded = status == JobStatus::success;
  if (!succeeded && run.stage == Stage::dispatched) {
    dispatcher_.remove(job, now_);
    mailbox_.abort(run.sender);
  }
  if (run.stage == Stage::queued || run.stage == Stage::dispatched) leave_stream(job);
  for (auto* need : job.needs) need->dependants.erase(job.handle);
  run.stage = Stage::finished;
  run.status = status;
  run.seen = succeeded ? now_ + host_costs(job.stream->spec).sync : now_;
  if (!job.plan) ++program_ends_;
  ended_.push_back(&job);
}

void Runner::leave_stream(Job& job) {
  timers_.erase({job.run.ready, job.handle});
  timers_.erase({deadline_of(job), job.handle});
  auto& queue = job.stream->queue;
  queue.erase(job.run.place);
  if (!queue.empty()) try_dispatch(*queue.front());
}

void Runner::propagate_ends() {
  // The list grows on the way.
  for (std::size_t index = 0; index < ended_.size(); ++index) {  // NOLINT(modernize-loop-convert)
    auto& job = *ended_[index];
    tell_dependants(job);
    if (job.plan) timetable_.finished(*job.plan, job.run.status == JobStatus::success, now_);
    if (!job.kept) drop_holds(job);
  }
  ended_.clear();
}

void Runner::tell_dependants(Job& job) {
  for (const auto& [handle, dependant] : std::exchange(job.dependants, {})) {
    if (job.run.status != JobStatus::success) {
      end(*dependant, JobStatus::general_failure);
      continue;
    }
    --dependant->run.unmet;
    dependant->run.fenced = now_;
    if (dependant->parent == &job && dependant->run.stage == Stage::awaits_parent) {
      launch(*dependant, now_, false);
    } else {
      try_dispatch(*dependant);
    }
  }
}

// The job has run for the last time, so it drops its holds on the jobs it needs and on itself.
void Runner::drop_holds(Job& job) {
  job.parent = nullptr;
  for (auto* need : std::exchange(job.needs, {})) drop_hold(*need);
  --users(job.spec.engine_class);
  drop_hold(job);
}

}  // namespace zes::mock
