#include <algorithm>
#include <random>

#include <fmt/core.h>

#include "snapshot/codec.hpp"
#include "snapshot/words.hpp"
#include "support/json_writer.hpp"

namespace zes {
namespace {

template <typename Unit, typename Duration>
std::uint64_t count_in(Duration duration) {
  return std::max<std::int64_t>(std::chrono::floor<Unit>(duration).count(), 0);
}

// Leaves out what is unknown or has its default.
class Encoder {
 public:
  std::string line(const Snapshot& snapshot) && {
    using std::chrono::microseconds;
    json_.object([&] {
      put("zes_snapshot", format_version);
      put("stream", snapshot.stream);
      put("elapsed_us", count_in<microseconds>(snapshot.elapsed));
      put("interval_ms", count_in<std::chrono::milliseconds>(snapshot.interval));
      put("time_us", count_in<microseconds>(snapshot.time.time_since_epoch()));
      put("backend", snapshot.backend);
      put_if_set("host", snapshot.host);
      put("simulated", snapshot.simulated);
      put_if_set("second_hand", snapshot.second_hand);
      put("cards", snapshot.cards);
      put("absence", snapshot.absence);
      if (!errors_.empty()) write_errors();
    });
    return std::move(json_).line();
  }

 private:
  void put(std::string_view key, const auto& value) {
    json_.key(key);
    write(value);
  }

  template <typename T>
  void put(std::string_view key, const std::optional<T>& maybe) {
    if (maybe) put(key, *maybe);
  }

  void put_if_set(std::string_view key, const auto& value) {
    if (value != std::remove_cvref_t<decltype(value)>{}) put(key, value);
  }

  void put_word(std::string_view key, const auto& words, auto value) {
    json_.key(key).value(words.at(static_cast<std::size_t>(value)));
  }

  void write(bool truth) { json_.boolean(truth); }
  void write(double number) { json_.value(number); }
  void write(std::unsigned_integral auto number) { json_.value(number); }
  void write(const std::string& text) { json_.value(text); }
  void write(const PciAddress& address) { write(address.str()); }

  void write(const EngineId& id) { write(id.label()); }
  void write(EngineClass engine_class) { json_.value(class_name(engine_class)); }

  template <typename T>
  void write(const std::optional<T>& maybe) {
    maybe ? write(*maybe) : json_.null();
  }

  template <typename T>
  void write(const Result<T>& result) {
    result ? write(*result) : write(result.error());
  }

  template <typename T>
  void write(const std::vector<T>& items) {
    json_.array(items, [this](const T& item) { this->write(item); });
  }

  // Many values are missing for the same reason, which a line gives once.
  void write(const Error& error) {
    const auto known = std::ranges::find_if(errors_, [&](const Error* other) {
      return other->cause == error.cause && other->reason == error.reason &&
             other->remedy == error.remedy;
    });
    const std::size_t index = known - errors_.begin();
    if (known == errors_.end()) errors_.push_back(&error);
    json_.object([&] { put("error", index); });
  }

  void write_errors() {
    json_.key("errors").array(errors_, [&](const Error* error) {
      json_.object([&] {
        put_word("cause", cause_words, error->cause);
        put("reason", error->reason);
        put_if_set("remedy", error->remedy);
      });
    });
  }

  void write(const CardState& card) {
    json_.object([&] {
      put_members(card.info);
      put_if_set("generation", card.generation);
      if (card.power != PowerState::observed) put_word("power", power_words, card.power);
      put_if_set("discontinuities", card.discontinuities);
      put_if_set("unobserved_us", card.unobserved_us);
      put_if_set("source", card.source);
      put("engines", card.engines);
      put("functions", card.functions);
      put("totals", card.totals);
      for_each_kind([&](const auto& kind) {
        if (is_recorded(card.sensors[kind])) this->put(kind.snapshot_key, card.sensors[kind]);
      });
      put("processes", card.processes);
    });
  }

  void put_members(const CardInfo& info) {
    put("address", info.address);
    put("vendor_id", info.vendor_id);
    put("device_id", info.device_id);
    put_if_set("revision", info.revision);
    put("driver", info.driver);
    put_if_set("name", info.name);
    put_if_set("integrated", info.integrated);
    put("tiles", info.tiles);
    put_if_set("link_generation", info.link.generation);
    put_if_set("link_width", info.link.width);
  }

  void write(const FunctionState& function) {
    json_.object([&] {
      put("address", function.address);
      if (!function.owner || *function.owner) put("owner", function.owner);
      if (!function.holders || !function.holders->empty()) put("holders", function.holders);
      put("quantum_ms", function.schedule.quantum_ms);
      put("priority", function.schedule.priority);
      put("preempt_timeout_us", function.schedule.preempt_timeout_us);
      put("keeps_idle_turn", function.schedule.keeps_idle_turn);
      put("vram_quota_bytes", function.vram_quota_bytes);
    });
  }

  void write(const Owner& owner) {
    json_.object([&] {
      put("kind", owner.kind);
      put("name", owner.name);
      put_if_set("title", owner.title);
    });
  }

  void write(const Holder& holder) {
    json_.object([&] {
      put("pid", holder.pid);
      put("start_ticks", holder.start_ticks);
      put_if_set("cgroup", holder.cgroup);
    });
  }

  void write(const Totals& totals) {
    json_.object([&] {
      put("timestamp_us", totals.timestamp_us);
      put("busy_us", totals.busy_us);
      put("function_busy_us", totals.function_busy_us);
      put("entitled_us", totals.entitled_us);
      put_if_set("stuck_us", totals.stuck_us);
    });
  }

  template <typename Kind>
  void write(const SensorState<Kind>& sensor) {
    json_.object([&] {
      put("tile", sensor.tile);
      put_members(sensor.facts);
      put("value", sensor.value);
    });
  }

  void put_members(const ClockFacts& facts) {
    put_if_set("media", facts.media);
    put("min_mhz", facts.min_mhz);
    put("max_mhz", facts.max_mhz);
  }

  void put_members(const MemoryFacts& facts) {
    put("on_device", facts.on_device);
    put("size_bytes", facts.size_bytes);
  }

  // Version 1 has no word for `gpu`, which is the one tile of an integrated GPU.
  void put_members(EnergyScope scope) {
    put_word("scope", scope_words, std::min(scope, EnergyScope::tile));
  }

  void put_members(Site site) { put_word("site", site_words, site); }

  void put_members(const HasListedMembers auto& value) {
    for_each_member(value, [this](auto key, const auto& member) { this->put(key, member); });
  }

  void write(const HasListedMembers auto& value) {
    json_.object([&] { put_members(value); });
  }

  void write(const ClockState& state) {
    json_.object([&] {
      put("actual_mhz", state.actual_mhz);
      put("requested_mhz", state.requested_mhz);
      put("efficient_mhz", state.efficient_mhz);
      if (state.throttle == Throttle{}) return;
      json_.key("throttle").array(throttle_words, [&](const auto& reason) {
        if (state.throttle.*reason.second) json_.value(reason.first);
      });
    });
  }

  void write(const EnergyCount& count) {
    json_.object([&] {
      put("microjoules", count.microjoules);
      put("timestamp_us", count.timestamp_us);
    });
  }

  void write(const ProcessState& process) {
    json_.object([&] {
      put("pid", process.pid);
      put("name", process.name);
      put("memory_bytes", process.memory_bytes);
      if (process.resident_bytes != process.memory_bytes)
        put("resident_bytes", process.resident_bytes);
      put("since_us", process.since_us);
      put("timestamp_us", process.timestamp_us);
      json_.key("busy_us").array(process.busy_us, [&](const auto& busy) { json_.value(busy); });
      if (process.engines != decltype(process.engines){}) {
        json_.key("engines").array(process.engines, [&](auto count) { json_.value(count); });
      }
      put_if_set("function", process.function);
      put("owner", process.owner);
    });
  }

  JsonWriter json_;
  std::vector<const Error*> errors_;
};

}  // namespace

std::string encode(const Snapshot& snapshot) { return Encoder{}.line(snapshot); }

std::string new_stream_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

}  // namespace zes
