#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "device/energy_tally.hpp"
#include "engine/binding.hpp"

namespace zes {

class SensorSets;

// What a sensor handle stands for.
template <typename Raw>
class DeviceSensor {
 public:
  DeviceSensor(Binding& binding, SensorSets& sets, std::uint32_t index, Raw raw)
      : binding_{&binding}, sets_{&sets}, index_{index}, raw_{std::move(raw)} {}

  SensorSets& sets() const { return *sets_; }
  std::uint32_t index() const { return index_; }  // among those of its kind
  const auto& facts() const { return raw_.facts; }
  const CardInfo& card() const { return binding_->card().info(); }
  bool on_subdevice() const { return raw_.tile && card().tiles > 1; }
  std::uint32_t tile() const { return raw_.tile.value_or(0); }

  auto read() const {
    return in_turn([this](const Card& /*card*/) { return raw_.read(); });
  }

 protected:
  const Raw& raw() const { return raw_; }

  // Calls `use(card)` during the card's turn.
  template <typename Use>
  auto in_turn(Use use) const {
    return binding_->take_turn().and_then([&](Binding::Turn&& turn) {
      return use(*turn.card).map_error([&](Error&& error) {
        return binding_->unless_lost(turn, std::move(error));
      });
    });
  }

 private:
  Binding* binding_;
  SensorSets* sets_;
  std::uint32_t index_;
  Raw raw_;
};

class EnergyMeter : public DeviceSensor<EnergySensor> {
 public:
  using DeviceSensor::DeviceSensor;

  Result<EnergyCount> read();

 private:
  EnergyTally tally_{raw().bounds};
};

template <typename Kind>
using SensorHandle =
    std::conditional_t<std::is_same_v<Kind, EnergyKind>, EnergyMeter, DeviceSensor<Sensor<Kind>>>;

// A card's sensors. Each kind is found on first use, and again after a failure.
class SensorSets {
 public:
  explicit SensorSets(Binding& binding) : binding_{binding} {}

  template <typename Kind>
  Result<std::span<SensorHandle<Kind>>> list(const Kind& kind) {
    auto& set = sets_[kind];
    if (set.filled) {
      return binding_.enabled_vfs().map([&](auto /*vfs*/) { return std::span{set.handles}; });
    }

    auto turn = binding_.take_turn();
    if (!turn) return fail(std::move(turn.error()));
    if (set.filled) return set.handles;

    const auto* sensors = turn->card->sensors();
    if (sensors == nullptr) return fail(Cause::unsupported, "this backend has no sensors");
    auto found = (*sensors)[kind]();
    if (!found) return fail(binding_.unless_lost(*turn, std::move(found.error())));
    for (std::uint32_t index = 0; auto& sensor : *found) {
      set.handles.emplace_back(binding_, *this, index++, std::move(sensor));
    }
    set.filled = true;
    return set.handles;
  }

  // Once its kind is found, this works for a lost card too.
  template <typename Kind>
  Result<SensorHandle<Kind>*> at(const Kind& kind, std::uint32_t index) {
    auto& set = sets_[kind];
    if (!set.filled) {
      if (auto found = list(kind); !found) return fail(std::move(found.error()));
    }
    if (index < set.handles.size()) return &set.handles[index];
    return fail(Cause::unsupported, "the card has no such setting");
  }

  template <typename Kind>
  Result<typename Kind::Value> read(const Kind& kind, std::uint32_t index = 0) {
    return at(kind, index).and_then([](auto* sensor) { return sensor->read(); });
  }

 private:
  // Filled once, by whoever has the card's turn. From then on it is listed without one.
  template <typename Kind>
  struct Set {
    std::vector<SensorHandle<Kind>> handles;
    std::atomic<bool> filled{false};
  };

  Binding& binding_;
  PerKind<Set> sets_;
};

}  // namespace zes
