#pragma once

#include <optional>

#include "backend/backend.hpp"

namespace zes::test {

// A card whose every answer the test sets, and which counts how often it is asked.
class FakeCard : public Card {
 public:
  static constexpr double ticks_per_us = 19.2;

  FakeCard(std::vector<EngineId> engine_ids, std::uint32_t vf_count) : ids{std::move(engine_ids)} {
    raw.ticks_per_second.assign(ids.size(), ticks_per_us * 1e6);
    set_vfs(vf_count);
  }

  void set_vfs(std::uint32_t count) {
    vfs = count;
    ++raw.epoch;
    raw.functions = count + 1;
    raw.ticks.assign(ids.size() * raw.functions, 0);
  }

  void add_busy_us(std::size_t engine, std::uint32_t function, double busy_us) {
    raw.ticks.at(engine * raw.functions + function) +=
        static_cast<std::int64_t>(busy_us * ticks_per_us);
  }

  const CardInfo& info() const override { return card_info; }
  Time now() const override { return time; }
  Time last_read_at() const override { return read_at.value_or(time); }
  std::uint64_t changes() const override { return change_count; }
  Result<std::vector<EngineId>> engines() override { return unless(engines_error, ids); }

  Result<std::uint32_t> check_binding() override {
    ++checks;
    return unless(binding_error, vfs);
  }

  Result<> check_vf_counters() override {
    return unless(vf_counters_error, 0).map([](int) {});
  }

  Result<> read(RawCounters& out) override {
    ++reads;
    if (read_error) return fail(*read_error);
    out = raw;
    out.taken = time;
    return {};
  }

  bool is_unwritten(std::size_t /*engine*/, std::uint32_t function) override {
    ++probes;
    return function == unwritten_function;
  }

  Result<std::vector<RawClient>> clients() override { return raw_clients; }

  Result<FunctionInfo> function_info(std::uint32_t /*function*/) override { return {}; }
  Result<std::optional<Owner>> owner(std::uint32_t /*function*/) override { return {}; }
  Result<MemoryUse> memory_use(std::uint32_t /*function*/) override { return {}; }

  CardInfo card_info;
  std::vector<EngineId> ids;
  std::uint32_t vfs = 0;
  RawCounters raw;
  std::vector<RawClient> raw_clients;
  Time time{std::chrono::hours{1}};
  std::optional<Time> read_at;
  std::uint64_t change_count = 0;
  std::optional<Error> engines_error, binding_error, vf_counters_error, read_error;
  std::optional<std::uint32_t> unwritten_function;
  int probes = 0;
  int checks = 0;
  int reads = 0;

 private:
  template <typename T>
  static Result<T> unless(const std::optional<Error>& error, T value) {
    if (error) return fail(*error);
    return value;
  }
};

// Finds whatever the test has put into `found`.
struct ListBackend : Backend {
  explicit ListBackend(Scan& next) : found{next} {}
  std::string_view name() const override { return "list"; }
  Result<Scan> scan() override { return found; }
  Scan& found;
};

}  // namespace zes::test
