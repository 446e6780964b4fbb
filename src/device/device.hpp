#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "device/processes.hpp"
#include "device/sensor_sets.hpp"
#include "engine/engine.hpp"
#include "support/growing_list.hpp"
#include "vf/entitlements.hpp"
#include "vf/function.hpp"

namespace zes {

class Device;

// What a VF handle stands for.
struct DeviceFunction {
  Device* device;
  Function function;
};

// What a device handle stands for. It owns what the other handles stand for, and moves none of it.
class Device {
 public:
  explicit Device(std::shared_ptr<Card> card) : binding_{std::move(card)} {}

  const Card& card() const { return binding_.card(); }
  const CardInfo& info() const { return card().info(); }
  Binding& binding() { return binding_; }
  Meter& meter() { return meter_; }
  Entitlements& entitlements() { return entitlements_; }
  Processes& processes() { return processes_; }
  SensorSets& sensors() { return sensors_; }

  const std::string& name();

  // Found on first use, and again after a failure.
  Result<const EngineSet*> engines() { return engines_found_ ? &*engines_ : find_engines(); }
  Result<EngineId> engine_id(std::uint32_t physical_index);

  const DeviceFunction& vf(std::uint32_t number);

 private:
  Result<const EngineSet*> find_engines();

  Binding binding_;
  Meter meter_{binding_};
  Entitlements entitlements_{meter_};
  Processes processes_{binding_};
  SensorSets sensors_{binding_};

  std::once_flag name_once_;
  std::string name_;

  std::mutex engines_mutex_;
  std::optional<EngineSet> engines_;
  std::atomic<bool> engines_found_{false};

  GrowingList<DeviceFunction> vfs_;
};

}  // namespace zes
