#include "backend/mock/jobs/dispatcher.hpp"

#include <algorithm>

#include "zes/mock_workload.h"

namespace zes::mock {
namespace {

std::pair<std::uint32_t, std::uint64_t> rank_of(const Job& job) {
  return {std::min(job.stream->spec.priority, lowest_priority), job.run.number};
}

}  // namespace

Dispatcher::Dispatcher(std::span<const EngineId> engines, const TimeSlices& slices, Send send)
    : slices_{slices}, send_{std::move(send)}, engines_(engines.size(), Engine{Turns{slices_}}) {
  for (std::size_t index = 0; index < engines.size(); ++index) {
    by_class_.at(static_cast<std::size_t>(engines[index].engine_class)).push_back(&engines_[index]);
  }
  for (const auto& alike : by_class_) {
    for (std::uint32_t function = 0; function < max_functions; ++function) {
      pools_.push_back({.function = function, .engines = alike, .free = alike.size()});
    }
  }
}

void Dispatcher::set_time_slices(const TimeSlices& slices, Duration now) {
  for (auto& engine : engines_) engine.turns.advance(now);
  slices_ = slices;
  for (auto& engine : engines_) engine.next = engine.turns.next_goal();
}

void Dispatcher::add(Job& job) {
  auto& pool = pool_of(job);
  pool.waiting.emplace(rank_of(job), &job);
  changed_.push_back(&pool);
}

void Dispatcher::remove(Job& job, Duration now) {
  auto& pool = pool_of(job);
  pool.waiting.erase(rank_of(job));
  for (auto* engine : pool.engines) {
    if (engine->seats[pool.function].job == &job) vacate(*engine, job, now);
  }
}

void Dispatcher::fill(Duration now) {
  for (auto* pool : changed_) fill(*pool, now);
  changed_.clear();
}

Duration Dispatcher::next_event() const {
  auto first = never;
  for (const auto& engine : engines_) first = std::min(first, engine.next.at);
  return first;
}

Job* Dispatcher::next_finished(Duration now) {
  for (auto& engine : engines_) {
    if (engine.next.at > now) continue;
    const auto function = engine.next.function;
    auto& seat = engine.seats[function];
    auto& job = *seat.job;
    engine.turns.advance(now);
    send_and_set_goal(engine, seat, now);
    if (engine.turns.served(function) < seat.began + job.spec.slice) continue;
    vacate(engine, job, now);
    if (++job.run.finished_slices == job.spec.slices) return &job;
  }
  return nullptr;
}

const Turns& Dispatcher::turns(std::size_t engine, Duration now) {
  engines_[engine].turns.advance(now);
  return engines_[engine].turns;
}

Dispatcher::Pool& Dispatcher::pool_of(const Job& job) {
  return pools_[static_cast<std::size_t>(job.spec.engine_class) * max_functions + job.function()];
}

// A batch job that does not fit reserves nothing, so those behind it may pass.
void Dispatcher::fill(Pool& pool, Duration now) {
  for (auto entry = pool.waiting.begin(); entry != pool.waiting.end() && pool.free > 0;) {
    auto& job = *entry->second;
    const auto waits = [&] { return job.run.started_slices < job.spec.slices; };
    if (job.spec.mode != ZES_MOCK_MODE_BATCH || job.spec.slices <= pool.free) {
      while (waits() && pool.free > 0) seat_slice(pool, job, now);
    }
    entry = waits() ? std::next(entry) : pool.waiting.erase(entry);
  }
}

// Takes the function's first free engine.
void Dispatcher::seat_slice(Pool& pool, Job& job, Duration now) {
  const auto seat_on = [&](Engine* engine) -> Seat& { return engine->seats[pool.function]; };
  auto* const engine =
      *std::ranges::find_if(pool.engines, [&](Engine* any) { return !seat_on(any).job; });
  --pool.free;
  engine->turns.advance(now);
  seat_on(engine) = {.job = &job,
                     .sends = job.run.started_slices++ == 0,
                     .taken = engine->turns.served(pool.function)};

  if (!job.spec.barrier) {
    begin_work(*engine, seat_on(engine), now);
  } else if (job.run.started_slices < job.spec.slices) {
    engine->turns.work(pool.function);  // it spins, with no goal
    engine->next = engine->turns.next_goal();
  } else {
    for (auto* held : pool.engines) {
      if (seat_on(held).job == &job) begin_work(*held, seat_on(held), now);
    }
  }
}

void Dispatcher::begin_work(Engine& engine, Seat& seat, Duration now) {
  engine.turns.advance(now);
  seat.began = engine.turns.served(seat.job->function());
  send_and_set_goal(engine, seat, now);
}

// Sends the slice's packets that are due. Its goal is then the next one, or else its end.
void Dispatcher::send_and_set_goal(Engine& engine, Seat& seat, Duration now) {
  auto& job = *seat.job;
  const auto done = engine.turns.served(job.function()) - seat.began;
  auto goal = job.spec.slice;
  for (auto& sent = job.run.sent_packets; seat.sends && sent < job.packets.size(); ++sent) {
    const Duration due = std::chrono::microseconds{job.packets[sent].at_us};
    if (due > done) {
      goal = due;
      break;
    }
    send_(job, job.packets[sent], now);
  }
  if (goal == done) return;
  engine.turns.work(job.function(), seat.began + goal);
  engine.next = engine.turns.next_goal();
}

void Dispatcher::vacate(Engine& engine, Job& job, Duration now) {
  auto& pool = pool_of(job);
  auto& seat = engine.seats[pool.function];
  engine.turns.advance(now);
  job.run.on_device_us += to_us(engine.turns.served(pool.function) - seat.taken);
  seat = {};
  engine.turns.rest(pool.function);
  engine.next = engine.turns.next_goal();
  ++pool.free;
  changed_.push_back(&pool);
}

}  // namespace zes::mock
