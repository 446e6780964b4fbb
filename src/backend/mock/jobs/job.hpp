#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "backend/mock/jobs/spec.hpp"
#include "backend/mock/messages/mailbox.hpp"

namespace zes::mock {

// Names a stream or a job: a serial number, and the index of its card in the low bits.
using Handle = std::uint64_t;

inline constexpr int handle_card_bits = 16;

// Serial numbers are unique in the process, so a stream's handle never names a job, and a closed
// backend's handle names nothing.
inline Handle new_handle(std::size_t card) {
  static std::atomic<std::uint64_t> serial = 0;
  return ++serial << handle_card_bits | card;
}

inline std::size_t card_of(Handle handle) { return handle % (Handle{1} << handle_card_bits); }

// Numbered as in zes/mock_workload.h, which describes them.
enum class JobStatus : std::uint8_t {
  success,
  device_unavailable,
  missed_deadline,
  resources_exhausted,
  general_failure,
};

struct Job;

struct Stream {
  StreamSpec spec;
  Duration usable_at{};    // when the host has finished creating it
  std::list<Job*> queue;   // the jobs that are launched; only the first can run
  std::vector<Job*> kept;  // if it is persistent
};

// In the order in which a job goes through them.
enum class Stage : std::uint8_t {
  kept,           // its persistent stream has never executed it
  awaits_parent,  // its parent has yet to launch it
  queued,         // behind its stream's earlier jobs, its fences or the cost of its launch
  dispatched,     // it holds engines, or waits for them
  finished,
};

// What starts afresh each time that a job is run.
struct Run {
  Stage stage = Stage::kept;
  JobStatus status = JobStatus::general_failure;
  std::uint64_t number = 0;         // of its launch on the card, so the lowest is the oldest
  std::size_t unmet = 0;            // how many of the jobs that it needs have yet to finish
  std::list<Job*>::iterator place;  // in its stream's queue
  Duration launched{};
  Duration ready{};   // when HostCosts::launch has passed
  Duration fenced{};  // its launch, or the end of the last job that it needs
  Duration seen{};    // when a waiter sees that it has finished

  std::uint32_t started_slices = 0;
  std::uint32_t finished_slices = 0;
  std::uint64_t on_device_us = 0;
  std::size_t sent_packets = 0;
  Sender sender;
};

struct Job {
  Handle handle = 0;
  JobSpec spec;
  std::vector<JobPacket> packets;
  std::shared_ptr<Stream> stream;
  std::optional<std::size_t> plan;  // its index in the scenario, if it is from there

  Job* parent = nullptr;
  std::vector<Job*> needs;  // its parent, and the jobs that it waits for
  std::map<Handle, Job*> dependants;

  // A reference count: of its fence, each job that needs it, and one while it may still run.
  std::size_t holders = 1;
  bool has_fence = false;
  bool kept = false;
  Run run;

  std::uint32_t function() const { return stream->spec.function; }
  bool under_way() const { return run.stage != Stage::kept && run.stage != Stage::finished; }
  bool holds_engines() const { return under_way() && run.started_slices > run.finished_slices; }
};

}  // namespace zes::mock
