#pragma once

#include <atomic>
#include <bitset>
#include <memory>
#include <mutex>

#include "backend/backend.hpp"
#include "backend/mock/firmware.hpp"
#include "backend/mock/jobs/program_jobs.hpp"
#include "backend/mock/mock_clients.hpp"
#include "backend/mock/mock_entitlements.hpp"
#include "backend/mock/mock_sensors.hpp"
#include "backend/mock/scenario.hpp"
#include "backend/mock/workload.hpp"

namespace zes::mock {

// One simulated card. It has no thread: each call first plays the events that are due, each at its
// own time. Every call is safe from any thread.
class MockCard final : public Card {
 public:
  // `index` is its position in Machine::cards.
  MockCard(DeviceSpec spec, std::size_t index, std::shared_ptr<const MockClock> clock);

  const CardInfo& info() const override { return spec_.info; }
  Time now() const override { return clock_->to_time(clock_->elapsed()); }
  Time last_read_at() const override { return clock_->to_time(last_read_at_); }
  std::uint64_t changes() const override;
  Result<std::vector<EngineId>> engines() override;
  Result<std::uint32_t> check_binding() override;
  Result<> check_vf_counters() override;
  Result<> read(RawCounters& out) override;
  Result<> read_entitled(RawCounters& out) override;
  Result<std::vector<RawClient>> clients() override;
  Sensors* sensors() override { return &sensors_; }
  PowerState power_state() override;
  std::string_view source(Quantity /*quantity*/) override { return "mock"; }
  Result<FunctionInfo> function_info(std::uint32_t function) override;
  Result<std::optional<Owner>> owner(std::uint32_t function) override;
  Result<MemoryUse> memory_use(std::uint32_t function) override;
  Schedule schedule(std::uint32_t function) override;

  const DeviceSpec& spec() const { return spec_; }
  Result<> check_present();
  Mailbox& mailbox() { return mailbox_; }

  // Makes a change now, unless that conflicts with the card's state or a later event.
  Result<> request(const Change& change);

  Result<Handle> create_stream(const StreamSpec& stream);
  Result<Handle> submit(Handle stream, Submission submission);

  // Runs `action` on the card's streams and fences as they are now.
  template <typename Action>
  auto with_program_jobs(Action action) {
    const auto locked = catch_up();
    start_runner(locked.now);
    return action(*program_jobs_);
  }

  // Brings the card up to now, and tells when something will next happen to it or its jobs.
  Duration next_event();
  // Whether the scenario has events to come, or Runner::program_can_progress is true.
  bool program_can_progress(std::uint64_t& ends);

  // Brings the card up to now, and gives the time of a packet that is sent now.
  Stamp stamp_now();

 private:
  // Holds the lock, with the card brought up to `now`.
  struct LockedNow {
    std::unique_lock<std::mutex> lock;
    Duration now;
  };
  [[nodiscard]] LockedNow catch_up();

  Result<const FunctionSpec*> find_function(std::uint32_t function);
  Result<Usage> usage(std::optional<std::uint32_t> tile);

  // The rest need the lock.
  bool has(Fault fault) const { return faults_[static_cast<std::size_t>(fault)]; }
  Result<> fail_if_any(std::initializer_list<Fault> faults) const;
  Result<> check_conflicts(const Change& change) const;
  Result<> begin_reading(RawCounters& out, Duration now) const;
  Duration unobserved(Duration now) const;
  Stamp stamp(Duration at) const;
  bool has_load(EngineClass engine_class);
  void start_runner(Duration now);
  void run_jobs(Duration until);
  const Turns* turns_of(std::size_t engine) { return runner_ ? runner_->turns(engine) : nullptr; }
  void count_jobs();
  void update_runner();
  void play(const Event& event);
  void apply(const SetLoad& change, Duration at);
  void apply(const SetVfCount& change, Duration at);
  void apply(const SetTimeSlice& change, Duration at);
  void apply(const InjectFault& change, Duration at);
  void apply(const ClearFault& change, Duration at);
  void apply(const StartProcess& change, Duration at);
  void set_fault(Fault fault, bool in_force, Duration at);

  const DeviceSpec spec_;
  const std::size_t index_;
  const std::shared_ptr<const MockClock> clock_;
  std::atomic<std::uint64_t> requests_ = 0;
  Sensors sensors_;
  Duration last_read_at_{};
  Mailbox mailbox_;

  std::mutex mutex_;
  std::span<const Event> pending_;
  ConflictFinder conflicts_;
  Workload workload_;
  Workload observed_;  // the part of it that the counters see
  Firmware firmware_;
  MockEntitlements entitlements_;  // on a clock that stands still while unobserved
  MockClients clients_;
  std::unique_ptr<Runner> runner_;  // this and the next are made by `start_runner`
  std::unique_ptr<ProgramJobs> program_jobs_;
  std::map<std::uint32_t, SetTimeSlice> new_slices_;  // by function; these replace the spec's
  std::array<std::optional<bool>, engine_classes.size()> has_load_;  // a cache; events empty it
  std::bitset<fault_names.size()> faults_;
  std::uint32_t bound_vfs_;  // what check_binding last found
  std::uint64_t epoch_ = 0;
  Duration faults_changed_{};
  Duration earlier_unobserved_{};  // up to `faults_changed_`
};

}  // namespace zes::mock
