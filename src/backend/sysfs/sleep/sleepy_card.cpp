#include "backend/sysfs/sleep/sleepy_card.hpp"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "backend/sysfs/kernel_driver.hpp"
#include "backend/sysfs/sleep/carried_counters.hpp"
#include "backend/sysfs/sleep/sleep_watch.hpp"

namespace zes::sysfs {
namespace {

bool has_worked_since(const RawClient& client, std::span<const RawClient> earlier) {
  const auto known = std::ranges::find(earlier, client.id, &RawClient::id);
  for (std::size_t i = 0; i < client.classes.size(); ++i) {
    const auto before = known == earlier.end() ? std::nullopt : known->classes[i];
    if (client.classes[i].value_or(ClassCounter{}).busy > (before ? before->busy : 0)) return true;
  }
  return false;
}

bool is_running(const ClockSensor& clock) {
  const auto state = clock.read();
  return state && state->actual_mhz > 0;
}

class SleepyCard final : public Card, private SleepWatch::Observer {
 public:
  explicit SleepyCard(SleepyParts parts)
      : card_{std::move(parts.card)},
        close_counters_{std::move(parts.close_counters)},
        proc_{std::move(parts.proc)},
        watch_{parts.power, *this} {
    for_each_kind([this](const auto& kind) {
      found_[kind] = fail(left_alone());
      sensors_[kind] = [this, &kind] { return this->guarded(kind); };
    });
  }

  // These leave the card asleep.
  const CardInfo& info() const override { return card_->info(); }
  Time now() const override { return card_->now(); }
  std::uint64_t changes() const override { return card_->changes(); }
  Result<> check_vf_counters() override { return card_->check_vf_counters(); }
  std::string_view source(Quantity quantity) override { return card_->source(quantity); }
  Result<FunctionInfo> function_info(std::uint32_t n) override { return card_->function_info(n); }
  Result<std::optional<Owner>> owner(std::uint32_t n) override { return card_->owner(n); }
  Result<std::vector<Holder>> holders(std::uint32_t n) override { return card_->holders(n); }
  Result<MemoryUse> memory_use(std::uint32_t n) override { return card_->memory_use(n); }
  Schedule schedule(std::uint32_t n) override { return card_->schedule(n); }
  bool is_unwritten(std::size_t e, std::uint32_t n) override { return card_->is_unwritten(e, n); }
  Sensors* sensors() override { return &sensors_; }

  Result<std::uint32_t> check_binding() override {
    auto vfs = card_->check_binding();
    bound_ = vfs.has_value();
    may_sleep_ = vfs == 0U;
    if (!may_sleep_) watch_.hold();
    return vfs;
  }

  bool binding_stands() override {
    if (!may_sleep_) watch_.hold();
    return card_->binding_stands();
  }

  PowerState power_state() override {
    if (started_ || !may_sleep_) return step();
    return watch_.is_suspended() ? PowerState::asleep : PowerState::observed;
  }

  Result<std::vector<EngineId>> engines() override {
    if (may_touch() && !engines_) engines_ = card_->engines();
    return engines_;
  }

  Result<> read(RawCounters& out) override {
    counting_ = true;
    const bool live = may_touch() || !counting_wakes();
    if (live && busy_.update(*card_)) watch_.note_work();
    return give(busy_, live, out);
  }

  // With no VFs the PF is entitled to all the time, also to that which it sleeps through.
  Result<> read_entitled(RawCounters& out) override {
    const bool live = may_touch() || !counting_wakes();
    if (live) entitled_.update(*card_);
    return give(entitled_, live, out).map([&] {
      if (!counting_wakes()) return;
      const std::chrono::duration<double> slept = watch_.slept();
      for (std::size_t i = 0; i < out.ticks.size(); ++i) {
        const double rate = out.ticks_per_second[i / out.functions];
        out.ticks[i] += static_cast<std::uint64_t>(slept.count() * rate);
      }
    });
  }

  Result<std::vector<RawClient>> clients() override {
    if (may_touch() || !counting_wakes()) {
      if (update_clients()) watch_.note_work();
    } else if (clients_) {
      std::erase_if(*clients_, [&](const RawClient& client) {
        return !proc_.has(std::to_string(client.pid));
      });
    }
    return clients_;
  }

 private:
  bool sees_work() override {
    if (counting_) {
      const bool moved = busy_.update(*card_);
      if (entitled_.succeeded())
        entitled_.update(*card_);  // what is not read now is lost on closing
      if (busy_.succeeded()) return moved;
    }
    // Only now does the clock tell anything: xe's open counters keep it running, as does a read
    // of fdinfo for a moment.
    return (found_.clocks && std::ranges::any_of(*found_.clocks, is_running)) || update_clients();
  }

  void let_go() override {
    if (!counting_wakes()) return;
    close_counters_();
    busy_.note_closed();
    entitled_.note_closed();
  }

  // Whichever call resumes, the counters open now, or the time until they do would pass for idle.
  void resume() override {
    if (!bound_ || !counting_wakes()) return;
    if (counting_ && busy_.succeeded()) busy_.update(*card_);
    if (entitled_.succeeded()) entitled_.update(*card_);
  }

  bool counting_wakes() const {
    const auto* kind = find_driver_kind(info().driver);
    return kind == nullptr || kind->counting_wakes;
  }

  bool may_touch() { return step() == PowerState::observed; }

  PowerState step() {
    if (!may_sleep_) return PowerState::observed;
    if (!std::exchange(started_, true)) start();
    const auto state = watch_.step();
    if (state == PowerState::asleep) note_asleep();
    return state;
  }

  // A card can come back from an unbind and suspend, all between two calls.
  void note_asleep() {
    busy_.note_asleep();
    entitled_.note_asleep();
    if (!clients_ && clients_.error().cause == Cause::lost) clients_ = fail(left_alone());
  }

  // The one time that a suspended card is woken: for all that may be asked while it sleeps.
  void start() {
    if (!engines_) engines_ = card_->engines();
    for_each_kind([this](const auto& kind) { this->find(kind); });
    update_clients();
    busy_.update(*card_);
    if (!counting_) let_go();
    watch_.note_work();
  }

  Result<> give(const CarriedCounters& counters, bool live, RawCounters& out) const {
    return counters.copy_to(out).map([&] {
      if (!live) out.taken = watch_.accounted_at();
      if (counting_wakes()) out.unobserved = watch_.unobserved();
    });
  }

  // Tells whether any client has worked since the last time.
  bool update_clients() {
    const auto before =
        std::exchange(clients_, card_->clients()).value_or(std::vector<RawClient>{});
    return clients_ && std::ranges::any_of(*clients_, [&](const RawClient& client) {
             return has_worked_since(client, before);
           });
  }

  void find(const auto& kind) {
    if (!found_[kind]) found_[kind] = (*card_->sensors())[kind]();
  }

  // The card's sensors, each of which fails instead of waking it.
  template <typename Kind>
  SensorList<Kind> guarded(const Kind& kind) {
    if (may_touch()) find(kind);
    auto sensors = found_[kind];
    if (!sensors) return sensors;
    for (auto& sensor : *sensors) {
      if (!sensor.wakes) continue;
      sensor.read = [this, read = std::move(sensor.read)] {
        return may_touch() ? read() : fail(left_alone());
      };
    }
    return sensors;
  }

  Error left_alone() const {
    return {Cause::unavailable,
            fmt::format("{} is idle, and left alone so that it can sleep", info().address.str()),
            "set ZES_SHIM_POWER=exact (zes-top --exact), which keeps it awake"};
  }

  const std::shared_ptr<Card> card_;
  const std::function<void()> close_counters_;
  const Dir proc_;
  SleepWatch watch_;
  Sensors sensors_;
  bool bound_ = false;
  bool may_sleep_ = false;  // it is bound and has no VFs
  bool started_ = false;
  bool counting_ = false;  // the program has asked for the counters

  // The last answers, errors too.
  CarriedCounters busy_{&Card::read, left_alone()};
  CarriedCounters entitled_{&Card::read_entitled, left_alone()};
  Result<std::vector<EngineId>> engines_ = fail(left_alone());
  Result<std::vector<RawClient>> clients_ = fail(left_alone());
  PerKind<SensorList> found_;
};

}  // namespace

std::shared_ptr<Card> make_sleepy_card(SleepyParts parts) {
  return std::make_shared<SleepyCard>(std::move(parts));
}

}  // namespace zes::sysfs
